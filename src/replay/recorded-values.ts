// Turns recorded values back into values that the user's code can take.

import type { UnusableCode } from "../diff/index.js";
import { decodedClassName, type Entry, extraProperties, isHiddenProperty, Placeholder } from "../format/index.js";
import type { Hooks } from "./module.js";
import type { Completion } from "./scratch.js";

/** Why `value`, as read from `entry`, cannot stand for the one that the application had. */
export function whyUnusable(entry: Entry, value: unknown): { code: UnusableCode; reason: string } | undefined {
  if (entry.placeholders && holdsPlaceholder(value)) {
    return { code: "placeholder", reason: "holds a placeholder for something that is not data" };
  }
  if (entry.partial) return { code: "partial", reason: `is partial: ${entry.partial}` };
  return entry.cuts ? { code: "cut", reason: "had a secret cut from it" } : undefined;
}

/** Does not count private and hidden properties: code often works without them, and `revive` may supply them. */
function holdsPlaceholder(value: unknown): boolean {
  const reviver = new Reviver(undefined);
  reviver.revive(value);
  return reviver.metPlaceholder;
}

/** Rebuilds class instances with the user's `revive` hook, and notes what could not be rebuilt. */
export class Reviver {
  metPlaceholder = false;
  /** Whether an object had private or hidden state, which did not come back. */
  lacksState = false;
  /** The classes whose instances were left as data. */
  readonly #unrevivedClasses = new Set<string>();
  readonly #revived = new Map<object, unknown>();
  readonly #hook: Hooks["revive"];

  constructor(hook: Hooks["revive"]) {
    this.#hook = hook;
  }

  /** Revives members before their holder. Changes `value` in place, so it must be freshly decoded. */
  revive(value: unknown): unknown {
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
    if (this.#revived.has(value)) return this.#revived.get(value);
    // While the members are revived, a circular reference resolves to the plain data.
    this.#revived.set(value, value);
    this.metPlaceholder ||= value instanceof Placeholder;
    this.lacksState ||= extraProperties(value).some(([, held]) => isHiddenProperty(held));
    this.#reviveMembers(value);
    const className = decodedClassName(value);
    if (className === undefined) return value;
    const instance = this.#hook?.(className, { ...value });
    if (instance === undefined) this.#unrevivedClasses.add(className);
    else this.#revived.set(value, instance);
    return instance ?? value;
  }

  #reviveMembers(value: object): void {
    if (value instanceof Set || value instanceof Map) {
      const pairs = [...value.entries()].map((pair) => pair.map((part) => this.revive(part)));
      value.clear();
      for (const [key, item] of pairs) value instanceof Set ? value.add(item) : value.set(key, item);
    }
    const data = value as Record<string, unknown>;
    for (const key of Object.keys(data)) data[key] = this.revive(data[key]);
  }

  /** Gives `advice()` if the code threw a TypeError, as calling a missing method does. */
  missingMethodAdvice(completion: Completion): string | undefined {
    return completion.threw && Object(completion.error).name === "TypeError" ? this.advice() : undefined;
  }

  /** What to tell the user, if any instance came back without its methods. */
  advice(): string | undefined {
    if (this.#unrevivedClasses.size === 0) return undefined;
    return `a recorded ${[...this.#unrevivedClasses].join(" or ")} has its data but not its methods; export revive(className, data)`;
  }
}
