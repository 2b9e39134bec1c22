// Helpers that the hooks of every transport share.
import type { Field } from "../../../format/index.js";
import { context, type Owner } from "../owner.js";

type HookedMethod = (...args: unknown[]) => unknown;

/** Replaces a method, if `target` has it, without making it show up among the target's keys. */
export function wrap<This extends object>(
  target: This,
  key: PropertyKey,
  around: (original: HookedMethod, self: This, args: unknown[]) => unknown,
): void {
  const original: unknown = Reflect.get(target, key);
  if (typeof original !== "function") return;
  const enumerable = Object.getOwnPropertyDescriptor(target, key)?.enumerable ?? false;
  function wrapper(this: This, ...args: unknown[]): unknown {
    return around(original as HookedMethod, this, args);
  }
  Object.defineProperty(target, key, { value: wrapper, enumerable, writable: true, configurable: true });
}

/** Shows a method's arguments to `look`, which must not throw, before the method runs. */
export function watch(target: object, key: PropertyKey, look: (...args: unknown[]) => void): void {
  wrap(target, key, (original, self, args) => {
    look(...args);
    return original.apply(self, args);
  });
}

export function currentOwner(): Owner | undefined {
  return context().owners.getStore();
}

/** The owner of a request that begins now. If the current one's run has closed, its `successor` may open another. */
export function ownerOfNewRequest(): Owner | undefined {
  const owner: (Owner & { successor?(): Owner | undefined }) | undefined = currentOwner();
  return owner?.successor?.() ?? owner;
}

/** Calls a method with `owner` as the current owner. The application's own async context stays as it was. */
export function applyAs(owner: Owner | undefined, method: HookedMethod, self: object, args: unknown[]): unknown {
  if (owner === currentOwner()) return method.apply(self, args);
  return context().owners.run(owner, () => method.apply(self, args));
}

/** undici keeps its state under symbols that each copy makes for itself, so they are found by description. */
export function symbolNamed(holder: object, description: string): symbol | undefined {
  return Object.getOwnPropertySymbols(holder).find((symbol) => symbol.description === description);
}

/** The symbol that each description last led to. Every request needs several, and a socket has many to list. */
const lastFound = new Map<string, symbol | undefined>();

/** The value that `holder` keeps under such a symbol. */
export function member(holder: object | undefined, description: string): unknown {
  if (!holder) return undefined;
  let key = lastFound.get(description);
  if (key === undefined || !(key in holder)) {
    key = symbolNamed(holder, description) ?? symbolNamed(Object.getPrototypeOf(holder), description);
    lastFound.set(description, key);
  }
  return key && Reflect.get(holder, key);
}

/** The bytes for the arguments of a stream's `write` or `push`, or `undefined` if the stream will refuse them. */
export function bytesOf(chunk: unknown, encoding?: unknown): Buffer | undefined {
  if (Buffer.isBuffer(chunk)) return chunk;
  if (ArrayBuffer.isView(chunk)) return Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  if (typeof chunk !== "string") return undefined;
  return Buffer.from(chunk, typeof encoding === "string" && Buffer.isEncoding(encoding) ? encoding : "utf8");
}

/** Header fields from `[name, value, name, value]` or an object. A value may be a list. */
export function fieldsOf(headers: unknown): Field[] {
  const flat: unknown[] = Array.isArray(headers) ? headers : Object.entries(headers ?? {}).flat();
  const text = (part: unknown): string => (Buffer.isBuffer(part) ? part.toString("latin1") : String(part));
  const fields: Field[] = [];
  for (let i = 0; i + 1 < flat.length; i += 2) {
    const values = flat[i + 1];
    for (const value of Array.isArray(values) ? values : [values]) {
      if (value !== undefined) fields.push([text(flat[i]), text(value)]);
    }
  }
  return fields;
}
