// Process-wide state, under versioned symbols so that two loaded copies of stagewire agree.
import { AsyncLocalStorage } from "node:async_hooks";
import type { Owner } from "./contract.js";

/** The process's one value of that name, made on first use. Importing the package creates none. */
export function processWide<T>(name: string, create: () => T): T {
  const key = Symbol.for(`stagewire.1.${name}`);
  if (!Object.hasOwn(process, key)) Object.defineProperty(process, key, { value: create() });
  return (process as unknown as Record<symbol, T>)[key] as T;
}

interface Context {
  owners: AsyncLocalStorage<Owner | undefined>;
  /** One for each open run. A call whose owner cannot be known is declared to them all. */
  witnesses: Set<(method: string, origin: string) => void>;
}

let cached: Context | undefined;

export function context(): Context {
  cached ??= processWide<Context>("context", () => ({ owners: new AsyncLocalStorage(), witnesses: new Set() }));
  return cached;
}
