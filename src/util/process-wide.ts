// Singletons that are stored on `process` under versioned symbols, so that two loaded copies of stagewire share them.

/** A cache, since `Symbol.for` is slow and each stage call needs several of these values. */
const known = new Map<string, unknown>();

/** The process's one value of that name, made on first use. Importing the package creates none. */
export function processWide<T>(name: string, create: () => T): T {
  if (known.has(name)) return known.get(name) as T;
  const key = Symbol.for(`stagewire.1.${name}`);
  if (!Object.hasOwn(process, key)) Object.defineProperty(process, key, { value: create() });
  known.set(name, Reflect.get(process, key));
  return known.get(name) as T;
}
