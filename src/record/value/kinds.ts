// Telling values apart without running any of their code.

import { type BytesType, Placeholder } from "../../format/index.js";
import { listKeys } from "./heap.js";

export const { types } = process.getBuiltinModule("node:util");

/** A property's value if it is plain data, own or inherited. A getter is not run. */
export function dataProperty(value: unknown, key: PropertyKey): unknown {
  for (let holder = value ?? null; holder !== null && !types.isProxy(holder); holder = Object.getPrototypeOf(holder)) {
    const descriptor = Object.getOwnPropertyDescriptor(holder, key);
    if (descriptor) return descriptor.value;
  }
  return undefined;
}

/** Whether the value or one of its prototypes is a Proxy, so that even `in` or `instanceof` could run a trap. */
export function isProxied(value: object): boolean {
  for (let holder = value; holder !== null && holder !== Object.prototype; holder = Object.getPrototypeOf(holder)) {
    if (types.isProxy(holder)) return true;
  }
  return false;
}

export function hasMethod(value: object, key: PropertyKey): boolean {
  return typeof dataProperty(value, key) === "function";
}

export function className(value: object): string {
  const maker = dataProperty(Object.getPrototypeOf(value) ?? value, "constructor");
  const name = typeof maker === "function" ? dataProperty(maker, "name") : undefined;
  return typeof name === "string" ? name : "";
}

/** By tag rather than `instanceof`: there are many copies of `Response`, and touching the global one loads fetch. */
export function hasTag(value: object, tag: string): boolean {
  return dataProperty(value, Symbol.toStringTag) === tag;
}

/** Whether the value is a stream, a generator or a `Response`, whose data comes after the stage has returned it. */
export function isLive(value: object): boolean {
  if (isProxied(value)) return false;
  // A vendor's page of results can be iterated on to the next, but it is whole as it stands.
  if (Symbol.asyncIterator in value) return !("hasNextPage" in value) && !("remoteAddress" in value);
  return types.isGeneratorObject(value) || (Symbol.toStringTag in value && hasTag(value, "Response"));
}

export function asBytes(value: unknown): { bytes: Uint8Array; type: BytesType } | undefined {
  if (types.isUint8Array(value)) {
    const type = !isProxied(value) && Buffer.isBuffer(value) ? "Buffer" : "Uint8Array";
    return { bytes: bytesOfView(value, Uint8Array.prototype), type };
  }
  if (!types.isAnyArrayBuffer(value)) return undefined;
  // A detached buffer cannot be viewed.
  const isEmpty = types.isArrayBuffer(value) && Reflect.get(ArrayBuffer.prototype, "byteLength", value) === 0;
  return { bytes: isEmpty ? new Uint8Array() : new Uint8Array(value), type: "ArrayBuffer" };
}

/** Read by the getters of the built-in `prototype`, since a subclass may have its own. */
export function bytesOfView(view: ArrayBufferView, prototype: ArrayBufferView): Uint8Array {
  const length = Reflect.get(prototype, "byteLength", view);
  if (length === 0) return new Uint8Array();
  return new Uint8Array(Reflect.get(prototype, "buffer", view), Reflect.get(prototype, "byteOffset", view), length);
}

const GETTER = new Placeholder("getter");

export function ownValue(object: object, key: PropertyKey): unknown {
  const descriptor = Object.getOwnPropertyDescriptor(object, key);
  return descriptor && "value" in descriptor ? descriptor.value : GETTER;
}

type Legacy = { __lookupGetter__(this: object, key: number): unknown };
/** Four times as fast as asking for each item's descriptor. */
const getterOf = (Object.prototype as Legacy).__lookupGetter__;

/** A sparse array can be billions long. */
const MAX_CHILDREN = 1_000_000;

/** The objects one level inside a value. */
export function childObjects(value: object): object[] {
  return childrenOf(value).filter(isChildObject);
}

const isChildObject = (child: unknown): child is object =>
  typeof child === "object" && child !== null && child !== GETTER;

/** An array's items, read without running a getter. A hole is `undefined`. */
export function itemsOf(list: unknown[], most = list.length): unknown[] {
  const items: unknown[] = [];
  for (let i = 0; i < list.length && i < most; i++) items.push(getterOf.call(list, i) ? GETTER : list[i]);
  return items;
}

function childrenOf(value: object): unknown[] {
  if (isProxied(value) || ArrayBuffer.isView(value)) return [];
  if (Array.isArray(value)) return itemsOf(value, MAX_CHILDREN);
  if (types.isMap(value)) return [...Map.prototype.values.call(value)];
  if (types.isSet(value)) return [...Set.prototype.values.call(value)];
  try {
    return listKeys(value, Object.keys).map((key) => ownValue(value, key));
  } catch {
    // It is too large to record, so no edge could lead from it.
    return [];
  }
}
