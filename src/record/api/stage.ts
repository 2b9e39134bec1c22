import { context } from "../../capture/index.js";
import type { Json } from "../../format/index.js";
import { Secrets } from "../../redact/index.js";
import type { Method } from "../../util/index.js";
import { configJson, instrumentOf, type Pin, pinOf } from "../call/instrument.js";
import { badArgument } from "../errors.js";
import { type AnyFunction, DEFINITION, type Definition, defineStage, storedDefinition } from "./definition.js";
import { NO_STAGE } from "./no-stage.js";
import type { Current, LabelOptions, StageOptions } from "./options.js";
import { currentScope } from "./scope.js";

/**
 * Inside a run, each call writes one record: its arguments, its result, its HTTP exchanges. Outside, a plain call. The
 * name has up to 200 characters, holds no `#` or control character, and does not start with `stagewire.`. The calls in
 * one run are named `name`, `name#2` and so on, in the order in which they started. An unknown option is refused, since
 * a misspelt `withhold` would leak data unnoticed.
 *
 * A returned query builder or other thenable is recorded with what the caller gets from `await`, `then`, `catch`,
 * `finally`, `exec()`, `execute()`, `withResponse()`, `asResponse()` or `for await`. If nobody starts it, its result is
 * a placeholder and the run is incomplete.
 *
 * A returned stream is recorded as the caller reads it. Items are missed if the stream's own methods are bypassed, as
 * by `new ReadableStreamDefaultReader(stream)`. These streams are left alone, as placeholders: a writable one that has
 * a reader already, such as a logger; one that came in with the arguments; and one inside the result that is also a
 * thenable. A frozen stream cannot be followed, and is declared as not recorded.
 *
 * No getter is run, so an error whose `message` is a getter is recorded without it, unless it is a `DOMException`.
 * Under `util.promisify`, the stage records what the callback is given.
 *
 * A rejection that the caller ignores raises `unhandledRejection`, as in bare code. It gives the warning
 * `unhandled-rejection` instead if the function's own promise may already have a handler, since raising it again could
 * end a healthy process.
 */
export function stage<F extends Method>(name: string, fn: F, options?: StageOptions): F {
  const definition = defineStage(name, fn, options);
  const wrapper = wrapLike(fn, (inner) => staged(inner === fn ? definition : { ...definition, fn: inner, source: fn }));
  return Object.defineProperty(wrapper, DEFINITION, { value: definition });
}

function staged(definition: Definition): AnyFunction {
  return function (this: unknown, ...args: unknown[]): unknown {
    const scope = currentScope();
    return scope === undefined ? Reflect.apply(definition.fn, this, args) : scope.invoke(definition, this, args);
  };
}

/**
 * Ties `fn` to the stage and run of the caller, for queues, pools, batchers and emitters. Outside a run, to none. A
 * batch that serves several runs belongs to none of them: bind its function outside any run, make the caller's `load`
 * the stage, and declare a `boundary` there.
 *
 * A missing `bind` is noticed if a stage is given the very object that another open run took as its `input`, or if a
 * call holds a whole text of that input, of 20 characters or more. For a served request, the input is its body and its
 * query. A text does not count if this run saw it too, or if the application itself sends it, as it does a system
 * prompt.
 */
// biome-ignore lint/complexity/noBannedTypes: any function, whatever its signature
export function bind<F extends Function>(fn: F): F {
  if (typeof fn !== "function") throw badArgument("The argument of bind()", "a function", fn);
  const scope = currentScope();
  function tied(inner: AnyFunction): AnyFunction {
    return function (this: unknown, ...args: unknown[]): unknown {
      return context().owners.run(scope, Reflect.apply, inner, this, args);
    };
  }
  return wrapLike(fn as F & Method, tied);
}

/** `wrap(fn)` with the name, length and own properties of `fn`, which frameworks read. */
function wrapLike<F extends Method>(fn: F, wrap: (inner: AnyFunction) => AnyFunction): F {
  const { promisify } = process.getBuiltinModule("node:util");
  let promisified: unknown;
  const wrapper = Object.defineProperties(wrap(fn), {
    name: { value: fn.name },
    length: { value: fn.length },
    // Without this, `promisify` would use the unwrapped custom version of `fn`, or the stage would end before its callback.
    [promisify.custom]: {
      get: () => (promisified ??= wrapLike(promisify(fn) as Method, wrap)),
      set(custom: unknown) {
        promisified = custom;
      },
      configurable: true,
    },
  });
  return Object.setPrototypeOf(wrapper, fn);
}

/** The running stage, for what arguments and result cannot say. Outside a stage its methods do nothing. */
export function current(): Current {
  return currentScope()?.current ?? NO_STAGE;
}

/** The stage behind a function that `stage` returned. `config` is in the value encoding, as a record holds it. */
export function definitionOf(
  wrapper: unknown,
): { name: string; fn: AnyFunction; pin: Pin; config: Json; output: LabelOptions } | undefined {
  const definition = storedDefinition(wrapper);
  if (definition === undefined) return undefined;
  const { name, fn, output } = definition;
  const secrets = new Secrets();
  const config = configJson(instrumentOf(definition, secrets).config);
  return { name, fn, output, pin: pinOf(definition, secrets), config };
}
