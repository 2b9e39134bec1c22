// All that an adapter may tell the recorder: a call has started, and it has finished or failed.
import type { DriverStage } from "../../format/index.js";
import { processWide } from "../../util/index.js";
import { guarded, type Owner } from "../http/owner.js";

export interface DriverRequest {
  stage: DriverStage;
  /** `version` is that of the stored form or the protocol, so that a driver's upgrade changes no record. */
  instrument: { id: string; version: string };
  /** Such as `postgres://db:5432`, and never with a user or a password. */
  peer?: string;
  /** The stage's arguments, by name and in order. They are read before `startDriverCall` returns. */
  args: Record<string, unknown>;
  /** The arguments that hold none of the application's data, which are kept where the others are withheld. */
  plain?: readonly string[];
}

/** No method throws, and all are ignored once the call has ended. */
export interface DriverCall {
  /** Names the peer, where that was not known at the start. */
  reached(peer: string): void;
  /** Adds an argument that was not known at the start. */
  argument(name: string, value: unknown): void;
  /** Adds to the output `rest`, a list that goes to disk as it grows, for what is too large for the result. */
  item(value: unknown): void;
  /** Has a text cut from the run, or judged as if it stood in a field called `name`. */
  secret(text: string, name?: string): void;
  finish(result: unknown): void;
  /** `reply` is what the server sent, if it answered. */
  fail(error: unknown, reply?: unknown): void;
  /** Ends a call that the adapter turned out not to understand, with a boundary of the kind `socket`. */
  giveUp(reason: string): void;
}

export interface DriverOwner extends Owner {
  /** If its run has closed, the owner of work that starts now. */
  successor?(): DriverOwner | undefined;
  /** Gives nothing if its run has closed or does not record drivers. `caller` is this owner, or the one that it succeeds. */
  startDriverCall?(request: () => DriverRequest, caller: Owner): DriverCall | undefined;
}

/**
 * Starts a nested stage of `owner`, whom the adapter took where the application called the driver. Gives nothing if the
 * call is not recorded. Never throws.
 */
export function startDriverCall(owner: DriverOwner | undefined, request: () => DriverRequest): DriverCall | undefined {
  if (!owner) return undefined;
  return guarded(owner, () => {
    const current = owner.successor?.() ?? owner;
    for (const watcher of watchers()) if (current.listening) watcher(request());
    return current.startDriverCall?.(request, owner);
  });
}

const watchers = (): Set<(request: DriverRequest) => void> => processWide("driver-watchers", () => new Set());

/** Tells `watcher` of each call that is made in a run, before it is sent. Returns the function that stops that. */
export function watchDriverCalls(watcher: (request: DriverRequest) => void): () => void {
  watchers().add(watcher);
  return () => void watchers().delete(watcher);
}
