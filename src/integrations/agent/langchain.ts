// A LangChain tool, whose `invoke`, `stream` and `batch` all end in `this._call`, with the parsed input.

import type { AsyncLocalStorage } from "node:async_hooks";
import { current } from "../../record/index.js";
import type { Method } from "../../util/index.js";
import { type CallAsStage, withMethods } from "./stages.js";

type Tool = Record<"_call", Method>;

/** Set while a subclass's method runs for a wrapper. The method's `this` is then the tool, and not the wrapper. */
let entered: AsyncLocalStorage<{ tool: Tool; stagedCall: Method } | undefined> | undefined;
const hooked = new WeakSet<Tool>();

/**
 * LangChain's own methods run on the wrapper, so that what `withConfig` or `pipe` returns is recorded too. A
 * subclass's methods run on the tool, where their private fields are.
 */
export function stageLangChainTool(tool: Tool, asStage: CallAsStage): object {
  const stagedCall: Method = (...args) => asStage(() => tool._call(...args), args[0]);
  const onTool =
    (name: string): Method =>
    (...args) => {
      const call = (): unknown => Object(tool)[name](...args);
      if (current().runId === undefined) return call();
      // This entry point must also load where there is no Node, and so no run.
      entered ??= new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)();
      return entered.run({ tool, stagedCall }, call);
    };
  const names = subclassMethods(tool);
  const replaced = names.length > 0 && hook(tool) ? names.map((name) => [name, onTool(name)] as const) : [];
  return withMethods(tool, new Map([...replaced, ["_call", stagedCall]]), { callsItself: true });
}

/** The methods of the classes below `StructuredTool`, which is the first to have `call`. */
function subclassMethods(tool: Tool): string[] {
  const prototypes: object[] = [];
  for (let each = Object.getPrototypeOf(tool); each; each = Object.getPrototypeOf(each)) prototypes.push(each);
  const base = prototypes.findLastIndex((each) => Object.hasOwn(each, "call"));
  return prototypes
    .slice(0, Math.max(base, 0))
    .flatMap((each) => Object.entries(Object.getOwnPropertyDescriptors(each)))
    .filter(([name, { value }]) => typeof value === "function" && name !== "constructor" && name !== "_call")
    .map(([name]) => name);
}

/** Gives the tool a hidden `_call` that does as before, unless it was reached through a wrapper. */
function hook(tool: Tool): boolean {
  if (hooked.has(tool)) return true;
  const own = Object.getOwnPropertyDescriptor(tool, "_call")?.value;
  function value(this: Tool, ...args: unknown[]): unknown {
    const entry = entered?.getStore();
    if (entry?.tool === this) return entered?.run(undefined, entry.stagedCall, ...args);
    return (own ?? Object.getPrototypeOf(tool)._call).apply(this, args);
  }
  return Reflect.defineProperty(tool, "_call", { value, writable: true, configurable: true }) && !!hooked.add(tool);
}

/** LangGraph throws to pause for a person, or to hand over to a parent graph. */
export function isControlFlow(thrown: unknown): boolean {
  return Object(thrown).is_bubble_up === true;
}
