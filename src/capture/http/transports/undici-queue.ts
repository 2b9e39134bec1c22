// Finds the owner of a request that waited in a pool's queue. undici creates the request when a connection comes free,
// in the context of the exchange that freed it. So the owner is noted on entering the pool, and restored on leaving.
import type { ModuleHook } from "../../modules.js";
import { context, guarded, type Owner } from "../owner.js";
import { applyAs, currentOwner, symbolNamed, wrap } from "./hooks.js";

interface Entry {
  owner: Owner | undefined;
  /** One handler is waiting for several owners. */
  ambiguous: boolean;
}

const GLOBAL_DISPATCHERS = ["undici.globalDispatcher.1", "undici.globalDispatcher.2"].map((key) => Symbol.for(key));

const entries = new WeakMap<object, Entry>();
const hooked = new WeakSet<object>();
/** The entry of the `dispatch` that is running, if its request came through a hooked pool. */
let leaving: Entry | undefined;

/** Whether the current context is that of whoever sent the request that undici is creating. */
export function isInSenderContext(): boolean {
  if (leaving) return !leaving.ambiguous;
  return context().witnesses.size === 0 || !isDraining();
}

export const UNDICI_POOL_HOOK: ModuleHook = {
  file: /[\\/]lib[\\/](dispatcher[\\/])?pool-base\.js$/,
  hook: (exports) => hookDispatcher(exports.PoolBase?.prototype),
};

export function hookGlobalDispatchers(): void {
  for (const key of GLOBAL_DISPATCHERS) hookDispatcher(Reflect.get(globalThis, key));
}

/**
 * Node's own copy, and one that a bundler has inlined, are in no module cache. Their dispatchers are seen as they are
 * made: like every emitter, they pass through `EventEmitter.init`, the hook that node:domain uses.
 */
export function hookNewDispatchers(): void {
  wrap(process.getBuiltinModule("node:events"), "init", (init, emitter, args) => {
    if ("dispatch" in emitter) hookDispatcher(emitter);
    return init.apply(emitter, args);
  });
}

/** Hooks a dispatcher's prototype chain. Its base class then reveals each pool of that copy of undici as it is used. */
export function hookDispatcher(dispatcher: unknown): void {
  let holder = typeof dispatcher === "object" ? dispatcher : null;
  for (; holder && !hooked.has(holder); holder = Object.getPrototypeOf(holder)) {
    hooked.add(holder);
    guarded(currentOwner(), () => hookOwnMethods(holder as object));
  }
}

function hookOwnMethods(holder: object): void {
  if (["dispatch", "closed", "destroyed"].every((key) => Object.hasOwn(holder, key))) hookLeaving(holder);
  const ofClass = symbolNamed(holder, "add client") && symbolNamed(holder, "dispatch");
  // In undici 6, a pool that has been used holds on to the method as it was then.
  const ofPool = symbolNamed(holder, "onDrain") && symbolNamed(holder, "Intercepted Dispatch");
  const enter = ofClass ?? ofPool;
  if (enter) hookEntering(holder, enter);
}

function hookEntering(pool: object, key: symbol): void {
  wrap(pool, key, (enter, self, args) => {
    const handler = args[1] as object;
    const owner = currentOwner();
    const waiting = entries.get(handler);
    const ambiguous = leaving?.ambiguous || (waiting !== undefined && (waiting.ambiguous || waiting.owner !== owner));
    entries.set(handler, { owner, ambiguous });
    return enter.apply(self, args);
  });
}

function hookLeaving(dispatcher: object): void {
  wrap(dispatcher, "dispatch", (dispatch, self, args) => {
    hookDispatcher(self);
    const outer = leaving;
    leaving = entries.get(args[1] as object);
    entries.delete(args[1] as object);
    try {
      return leaving ? applyAs(leaving.owner, dispatch, self, args) : dispatch.apply(self, args);
    } finally {
      leaving = outer;
    }
  });
}

/** Whether the call stack shows a pool draining its queue. The fallback for a request that no hook saw enter. */
function isDraining(): boolean {
  const { stackTraceLimit, prepareStackTrace } = Error;
  const trace: { stack?: NodeJS.CallSite[] } = {};
  try {
    Error.stackTraceLimit = 16;
    Error.prepareStackTrace = (_error, sites) => sites;
    Error.captureStackTrace(trace, isInSenderContext);
    const sites = trace.stack ?? [];
    const dispatch = sites.findIndex((site) => site.getFunctionName() === "dispatch");
    // Only the frames just beyond `dispatch` count: further out are the application's, with names of its own.
    const callers = sites.slice(dispatch + 1, dispatch + 5);
    return callers.some((site) => /^(\[?onDrain\]?|emit)$/.test(site.getFunctionName() ?? ""));
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
    Error.prepareStackTrace = prepareStackTrace;
  }
}
