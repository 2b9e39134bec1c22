// Patching four methods on each request and response would add a third to the cost of a bare Express route. So Node's
// classes are patched once, and each object only carries the patches that apply to it.
import { type Patch, Patcher } from "../../record/index.js";
import { Identity, type Method } from "../../util/index.js";
import type { ErrorListener } from "../server/framework-errors.js";

/** Keeps an object's patcher in a private field of that object, where the application cannot see it. */
class Carrier extends Identity {
  readonly #patcher: ClassPatcher;

  constructor(target: object, patcher: ClassPatcher) {
    super(target);
    this.#patcher = patcher;
  }

  static patcherOf(target: unknown): ClassPatcher | undefined {
    return typeof target === "object" && target !== null && #patcher in target ? target.#patcher : undefined;
  }
}

const patchedPrototypes = new Set<object>();

/** A `Patcher` for one request. Its request and response have no patched method of the same name. */
export class ClassPatcher implements Pick<Patcher, "patch" | "restore"> {
  #patches: Record<PropertyKey, Patch | undefined> = {};
  readonly #carriers: object[] = [];
  /** For an object of any other class, such as a subclass or a test's stand-in. */
  #ofObjects: Patcher | undefined;

  readonly #owner: ErrorListener;

  constructor(owner: ErrorListener) {
    this.#owner = owner;
  }

  static ownerOf(target: object): ErrorListener | undefined {
    const patcher = Carrier.patcherOf(target);
    return patcher ? patcher.#owner : undefined;
  }

  static patchClasses(): void {
    for (const [name, request, response] of [
      ["node:http", "IncomingMessage", "ServerResponse"],
      ["node:http2", "Http2ServerRequest", "Http2ServerResponse"],
    ] as const) {
      const classes = process.getBuiltinModule(name);
      ClassPatcher.#patchClass(Reflect.get(classes, request).prototype, ["emit"]);
      ClassPatcher.#patchClass(Reflect.get(classes, response).prototype, ["writeHead", "write", "end"]);
    }
  }

  static #patchClass(prototype: object, keys: string[]): void {
    if (patchedPrototypes.has(prototype)) return;
    patchedPrototypes.add(prototype);
    const parent = Object.getPrototypeOf(prototype);
    for (const key of keys) {
      const own = Object.getOwnPropertyDescriptor(prototype, key);
      function patched(this: unknown, ...args: unknown[]): unknown {
        const original: Method = own?.value ?? parent[key];
        const patcher = Carrier.patcherOf(this);
        const patch = patcher ? patcher.#patches[key] : undefined;
        return patch ? patch((...given) => original.apply(this, given), ...args) : original.apply(this, args);
      }
      Object.defineProperty(prototype, key, { configurable: true, writable: true, ...own, value: patched });
    }
  }

  patch(target: object, key: PropertyKey, patch: Patch): void {
    if (!this.#carriers.includes(target)) {
      if (!patchedPrototypes.has(Object.getPrototypeOf(target)) || Carrier.patcherOf(target)) {
        this.#ofObjects ??= new Patcher();
        this.#ofObjects.patch(target, key, patch);
        return;
      }
      this.#carriers.push(new Carrier(target, this));
    }
    this.#patches[key] = patch;
  }

  restore(): void {
    this.#patches = {};
    this.#ofObjects?.restore();
  }
}
