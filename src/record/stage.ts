import { NO_STAGE } from "./call/current.js";
import { DEFINITION, define } from "./definition.js";
import type { Current, StageOptions } from "./options.js";
import { currentScope } from "./scope.js";

// biome-ignore lint/suspicious/noExplicitAny: with `never`, a parameter that has no annotation would be typed `never`
type Wrappable = (...args: any[]) => unknown;

/** Inside a run, each call writes one record: its arguments, its result, its HTTP exchanges. Outside, a plain call. */
export function stage<F extends Wrappable>(name: string, fn: F, options?: StageOptions): F {
  const definition = define(name, fn, options);
  function wrapper(this: unknown, ...args: unknown[]): unknown {
    const scope = currentScope();
    return scope === undefined ? definition.fn.apply(this, args) : scope.invoke(definition, this, args);
  }
  // Frameworks read a function's length, name and own properties.
  Object.defineProperties(wrapper, {
    name: { value: fn.name },
    length: { value: fn.length },
    [DEFINITION]: { value: definition },
  });
  return Object.setPrototypeOf(wrapper, fn);
}

/** The running stage, for what arguments and result cannot say. Outside a stage its methods do nothing. */
export function current(): Current {
  return currentScope()?.current ?? NO_STAGE;
}
