import { processWide } from "../../util/index.js";

/** True only the first time for each target, even if two copies of stagewire are loaded. */
export function isFirstHook(target: object): boolean {
  const hooked = processWide("hooked-drivers", () => new WeakSet<object>());
  if (hooked.has(target)) return false;
  hooked.add(target);
  return true;
}

/** The object in a prototype chain that defines a method. */
export function definerOf(object: object | null | undefined, method: string): object | undefined {
  return !object || Object.hasOwn(object, method)
    ? (object ?? undefined)
    : definerOf(Object.getPrototypeOf(object), method);
}
