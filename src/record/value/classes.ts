// Tells from a class's source whether its instances have state that cannot be read, such as private fields.
import { dataProperty } from "./kinds.js";

/** The built-in classes whose state the encoder reads. */
const KNOWN = /^function (Object|Array|Map|Set|Date|RegExp|\w*Error)\(/;
const NATIVE = /\{\s*\[native code\]\s*\}$/;
/** What TypeScript, esbuild and Babel make of a private field. */
const COMPILED_FIELD = /__classPrivateFieldSet|__privateAdd|_classPrivateFieldInitSpec/;

const byPrototype = new WeakMap<object, boolean>();

/** Whether one of the object's classes has private fields, or is built in and keeps its state natively. */
export function hasUnseenState(object: object): boolean {
  const prototype: object | null = Object.getPrototypeOf(object);
  if (prototype === null || prototype === Object.prototype || prototype === URL.prototype) return false;
  let unseen = byPrototype.get(prototype);
  if (unseen === undefined) {
    const maker = dataProperty(prototype, "constructor");
    const source = typeof maker === "function" ? Function.prototype.toString.call(maker) : "";
    unseen = (NATIVE.test(source) ? !KNOWN.test(source) : declaresPrivateField(source)) || hasUnseenState(prototype);
    byPrototype.set(prototype, unseen);
  }
  return unseen;
}

/** A private name that is not used on an object, tested with `in`, static or a method's. */
const MAYBE_FIELD = /(?<!\.|static +)#(?=[$_\p{ID_Start}\\][$\\\p{ID_Continue}]*(?![$\\\p{ID_Continue}]| *\(| +in ))/gu;

/**
 * A `#name` may also stand in a string, a comment or a pattern, and only a parser can tell. So its `#` becomes "¤", which
 * is legal only in those places, and the class is compiled but not run. A syntax error means that it was a real field.
 */
function declaresPrivateField(source: string): boolean {
  if (COMPILED_FIELD.test(source)) return true;
  const marked = source.replace(MAYBE_FIELD, "¤");
  if (marked === source) return false;
  try {
    new (process.getBuiltinModule("node:vm").Script)(`(${marked.replace(/#|import\.meta/g, "_")})`);
    return false;
  } catch {
    return true;
  }
}
