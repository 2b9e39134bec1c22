// Replaces methods on single objects, so that the application keeps the very object that a stage returned.
import { type Method, processWide } from "../../util/index.js";
import { isObjectOrFunction } from "../errors.js";
import { dataProperty, hasMethod } from "../value/kinds.js";

/** Takes the place of a method. It gets the original, bound to its object, and then the arguments. */
export type Patch = (original: Method, ...args: Parameters<Method>) => unknown;

/** Each nested stage that returns an object patches it again. The limit keeps a shared object from overflowing the stack. */
const MAX_LAYERS = 32;

/** The patches on one object, from all the stage calls that watch it. */
interface Patched {
  layers: number;
  inUse: number;
  methods: Map<PropertyKey, { before: PropertyDescriptor | undefined; now: Method }>;
}

const allPatched = (): WeakMap<object, Patched> => processWide("patched", () => new WeakMap());

export class Patcher {
  readonly #targets = new Map<object, Patched>();

  /** Wraps the method, or `fallback` if there is none. Throws if the object is frozen, or has too many watchers. */
  patch(target: object, key: PropertyKey, patch: Patch, fallback?: Method): void {
    const original = hasMethod(target, key) ? (dataProperty(target, key) as Method) : fallback;
    if (original === undefined) return;
    const { methods } = this.#join(target);
    const bound: Method = (...args) => Reflect.apply(original, target, args);
    const targets = this.#targets;
    function now(this: unknown, ...args: unknown[]): unknown {
      // An object that inherits from the target, such as a child logger, is not watched.
      const isHeir = this !== target && isObjectOrFunction(this) && dataProperty(this, key) === now;
      return isHeir || !targets.has(target) ? Reflect.apply(original as Method, this, args) : patch(bound, ...args);
    }
    const own = Object.getOwnPropertyDescriptor(target, key);
    Object.defineProperty(target, key, { value: now, enumerable: own?.enumerable, writable: true, configurable: true });
    const earlier = methods.get(key);
    methods.set(key, { before: earlier && earlier.now === own?.value ? earlier.before : own, now });
  }

  /** Stops watching. An object is as it was once its last watcher has stopped. */
  restore(targets: Iterable<object> = this.#targets.keys()): void {
    for (const target of targets) {
      const patched = this.#targets.get(target);
      this.#targets.delete(target);
      if (patched === undefined || --patched.inUse > 0) continue;
      allPatched().delete(target);
      for (const [key, { before, now }] of patched.methods) {
        // The application may have put its own method there since.
        if (dataProperty(target, key) !== now) continue;
        if (before) Reflect.defineProperty(target, key, before);
        else Reflect.deleteProperty(target, key);
      }
    }
  }

  #join(target: object): Patched {
    const patched = allPatched().get(target) ?? { layers: 0, inUse: 0, methods: new Map() };
    if (this.#targets.has(target)) return patched;
    if (patched.layers >= MAX_LAYERS) throw new Error(`more than ${MAX_LAYERS} stage calls returned this same object`);
    patched.layers++;
    patched.inUse++;
    allPatched().set(target, patched);
    this.#targets.set(target, patched);
    return patched;
  }
}

export function isPatched(target: object): boolean {
  return allPatched().has(target);
}
