// What the stages `model` and `tool` have in common.

import type { Trust } from "../../format/index.js";
import { current, type Label, type StageOptions, stage } from "../../record/index.js";
import type { Method } from "../../util/index.js";

interface Defaults {
  stage: "model" | "tool";
  /** The model's or tool's name. */
  id: string;
  config?: object;
  input: Trust;
  output: Trust;
  /** Which throws are the framework's control flow. */
  isRefusal?: (thrown: unknown) => boolean;
}

/** Calls `fn(...args)` as a stage. What a record must not hold, such as a signal, stays in the closure of `fn`. */
export type CallAsStage = (fn: Method, ...args: unknown[]) => ReturnType<Method>;

/** Throws at once if `options` are not valid. */
export function stageWith(defaults: Defaults, options: StageOptions = {}): CallAsStage {
  const { stage: name, id, config, input, output } = defaults;
  // A local server's model may have no name, and a model may ask for any tool. Neither may fail the call.
  const instrument = { kind: name, version: "unversioned", config, ...options.instrument, id: id.trim() || "unnamed" };
  stage(name, () => {}, { ...options, instrument: options.instrument && instrument } as StageOptions);
  const isRefusal = (thrown: unknown): boolean => defaults.isRefusal?.(thrown) || options.isRefusal?.(thrown) === true;
  return (fn, ...args) => {
    const inputs = args.map((_, i) => labelled(options.inputs?.[i], input));
    return stage(name, fn, { ...options, isRefusal, instrument, inputs, output: labelled(options.output, output) })(
      ...args,
    );
  };
}

function labelled(label: Label | undefined, trust: Trust): Label {
  return typeof label === "string" ? label : { ...label, trust: label?.trust ?? trust };
}

/** A function that gives the stage call running now the outcome `error`, for a failure that its caller gets as data. */
export function stageFailer(): (error: unknown) => void {
  const running = current();
  return (error) => running.hold().fail(error);
}

/** Runs getters and Proxy traps, since a framework's models and tools may be made of them. */
export function canCall<Name extends string>(value: unknown, name: Name): value is Record<Name, Method> {
  return typeof Object(value)[name] === "function";
}

/**
 * `target` with some methods replaced, while `target` itself stays as it is. Its other methods run on `target`, where
 * their private fields are, unless they must reach the replaced ones through `this`.
 */
export function withMethods<Target extends object>(
  target: Target,
  replaced: ReadonlyMap<PropertyKey, unknown>,
  { callsItself = false } = {},
): Target {
  // A proxy may not replace a frozen object's own methods.
  return new Proxy(Object.isFrozen(target) ? Object.create(target) : target, {
    set: (_, key, value) => Reflect.set(target, key, value),
    get(_, key) {
      const member: unknown = replaced.get(key) ?? Reflect.get(target, key);
      const isInherited = typeof member === "function" && key !== "constructor" && !Object.hasOwn(target, key);
      return isInherited && !callsItself ? member.bind(target) : member;
    },
  });
}

/** A copy of a plain object with some members replaced. Unlike a spread, it keeps hidden members and getters. */
export function copyWith(target: object, replaced: PropertyDescriptorMap): object {
  const members: PropertyDescriptorMap = Object.getOwnPropertyDescriptors(target);
  for (const [name, member] of Object.entries(replaced)) {
    const { enumerable = true } = members[name] ?? {};
    members[name] = { enumerable, configurable: true, ...("value" in member && { writable: true }), ...member };
  }
  return Object.create(Object.getPrototypeOf(target), members);
}
