// Replaces methods on single objects, so that the application keeps the very object that a stage returned.
import { processWide } from "../../util/index.js";
import { isObjectOrFunction } from "../errors.js";
import { dataProperty, hasMethod } from "../value/kinds.js";

// biome-ignore lint/suspicious/noExplicitAny: a patch passes on whatever the method takes
export type Method = (...args: any[]) => any;

/** Nested stages may each pass one object on. Any more would only deepen the stack of a shared one. */
const MAX_LAYERS = 32;

/** What has been done to one object, by all who watch it. */
interface Patched {
  layers: number;
  inUse: number;
  methods: Map<PropertyKey, { before: PropertyDescriptor | undefined; now: Method }>;
}

const allPatched = (): WeakMap<object, Patched> => processWide("patched", () => new WeakMap());

export class Patcher {
  readonly #targets = new Map<object, Patched>();

  /** Wraps the method, or `fallback` if there is none. Throws if the object is frozen, or has too many watchers. */
  patch(target: object, key: PropertyKey, wrap: (original: Method) => Method, fallback?: Method): void {
    const original = hasMethod(target, key) ? (dataProperty(target, key) as Method) : fallback;
    if (original === undefined) return;
    const { methods } = this.#join(target);
    const wrapped = wrap((...args) => Reflect.apply(original, target, args));
    const targets = this.#targets;
    function now(this: unknown, ...args: unknown[]): unknown {
      // An heir, such as a child logger, is another object.
      const isHeir = this !== target && isObjectOrFunction(this) && dataProperty(this, key) === now;
      return isHeir || !targets.has(target) ? Reflect.apply(original as Method, this, args) : wrapped(...args);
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
    if (patched.layers >= MAX_LAYERS) throw new Error("too many stage calls watch it");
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
