import { syncBuiltinESMExports } from "node:module";

// biome-ignore lint/suspicious/noExplicitAny: it stands for any of Node's own overloaded functions
export type Patchable = (this: any, ...args: any[]) => unknown;

/** Replacements of Node's functions, all undone together. */
export class Patches {
  readonly #undo: (() => void)[] = [];

  replace(target: object, name: string, wrap: (original: Patchable) => Patchable): void {
    const original: Patchable = Reflect.get(target, name);
    const replacement = wrap(original);
    let active = true;
    // Other code may keep a reference to this function or wrap it, so after `undo` it calls the original.
    const patched: Patchable = function (this: unknown, ...args) {
      return (active ? replacement : original).apply(this, args);
    };
    Reflect.set(target, name, Object.setPrototypeOf(patched, original));
    this.#undo.push(() => {
      active = false;
      if (Reflect.get(target, name) === patched) Reflect.set(target, name, original);
    });
  }

  onUndo(undo: () => void): void {
    this.#undo.push(undo);
  }

  undo(): void {
    for (const undo of this.#undo.splice(0).reverse()) undo();
    syncBuiltinESMExports();
  }
}
