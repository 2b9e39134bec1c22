// Which identity and which keys the present task uses. Every store that is opened asks here, so no function in between
// has to pass them on.
import { AsyncLocalStorage } from "node:async_hooks";
import { processWide } from "../../util/index.js";

/** What opens encrypted runs. */
export interface KeyAccess {
  /** The path of an age identity file, or its text. Default: `STAGEWIRE_IDENTITY`. */
  identity?: string;
  /** The folder or `s3://bucket/prefix` that holds the runs' keys. Default: `STAGEWIRE_KEYS`, or else `STORE/_keys`. */
  keys?: string;
}

function scopes(): AsyncLocalStorage<KeyAccess> {
  return processWide("key-access", () => new AsyncLocalStorage());
}

/** Calls `task`. Every function of stagewire that it calls opens encrypted runs with this identity and these keys. */
export function withKeys<Result>({ identity, keys }: KeyAccess, task: () => Result): Result {
  // An `AsyncLocalStorage` slows every promise once it is in use.
  if (identity === undefined && keys === undefined) return task();
  const outer = currentAccess();
  return scopes().run({ identity: identity ?? outer.identity, keys: keys ?? outer.keys }, task);
}

export function currentAccess(): KeyAccess {
  const { STAGEWIRE_IDENTITY, STAGEWIRE_KEYS } = process.env;
  return scopes().getStore() ?? { identity: STAGEWIRE_IDENTITY || undefined, keys: STAGEWIRE_KEYS || undefined };
}
