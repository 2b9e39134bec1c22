// Decides whose use of a socket, child or worker it was.
//
// A write is its sender's. But a pool sends a queued request in someone else's async context, so reads count too: a
// stage used a peer if a promise that it made earlier is settled while the peer's data is being handled.
import { Identity, processWide } from "../../util/index.js";
import { type Crossing, context, guarded, type Owner } from "../http/owner.js";
import { currentOwner } from "../http/transports/hooks.js";

/** Data from a peer is being handled. That lasts until the next microtask, so it includes `nextTick` callbacks. */
interface Reading {
  crossing: Crossing;
  /** The owner in whose context the data arrived: whoever opened the connection. */
  opener: Owner | undefined;
  hasReader: boolean;
}

let reading: Reading | undefined;
const writtenTo = new WeakSet<Crossing>();

export function noteWrite(crossing: Crossing): void {
  writtenTo.add(crossing);
  const owner = currentOwner();
  const isQueued = reading?.crossing === crossing && reading.opener === owner;
  if (!isQueued) blame(owner, crossing);
}

/** Call just before the peer's data is handed to the application. */
export function noteRead(crossing: Crossing): void {
  if (!isWatching()) return;
  const wasReading = reading !== undefined;
  const current: Reading = { crossing, opener: currentOwner(), hasReader: false };
  reading = current;
  if (wasReading) return;
  // Work that the data's handler starts, such as a new run, has not read from the peer.
  const newPromises = new Set<object>();
  const stop = process.getBuiltinModule("node:v8").promiseHooks.createHook({
    init: (promise) => void newPromises.add(promise),
    settled(promise) {
      const owner = newPromises.has(promise) ? undefined : creatorOf(promise);
      if (!owner || !reading) return;
      reading.hasReader = true;
      blame(owner, reading.crossing);
    },
  });
  // Not `queueMicrotask`, which a test's fake timers may have replaced.
  void Promise.resolve().then(() => {
    stop();
    reading = undefined;
    // Nobody asked for this data or waits for it, so it goes to the listeners of whoever connected.
    if (!current.hasReader && !writtenTo.has(crossing)) blame(current.opener, crossing);
  });
}

/** `markRecorded`, for an adapter that cannot reach its socket, and calls this while that is read. Gives the peer. */
export function markReadRecorded(): string | undefined {
  if (reading?.crossing.kind !== "socket") return undefined;
  reading.crossing.excused = true;
  return reading.crossing.peer;
}

function blame(owner: Owner | undefined, crossing: Crossing): void {
  if (owner && !crossing.excused) guarded(owner, () => owner.crossed?.(crossing));
}

/** Up to Node 22, an `AsyncLocalStorage` keeps its value on each promise, under this key. */
function storeKey(): symbol | undefined {
  return Reflect.get(context().owners, "kResourceStore");
}

function creatorOf(promise: object): Owner | undefined {
  const key = storeKey();
  return key ? Reflect.get(promise, key) : tagging().Tag.ownerOf(promise);
}

/** Adds a private field to a promise, which nothing else can see, at a quarter of the cost of a WeakMap's entry. */
class PromiseTag extends Identity {
  readonly #owner: Owner;

  constructor(promise: object, owner: Owner) {
    super(promise);
    this.#owner = owner;
  }

  static ownerOf(promise: object): Owner | undefined {
    return #owner in promise ? promise.#owner : undefined;
  }
}

function tagging(): { Tag: typeof PromiseTag; isOn: boolean; betweenRuns: boolean } {
  return processWide("promise-tags", () => ({ Tag: PromiseTag, isOn: false, betweenRuns: false }));
}

function isWatching(): boolean {
  return context().witnesses.size > 0 || tagging().betweenRuns;
}

/** For a process in which a read may be what opens a run. */
export function watchBetweenRuns(): void {
  tagging().betweenRuns = true;
}

/**
 * Where Node does not, notes who makes each promise, until no run is open. This cannot wait for a socket to be used:
 * a pool that connects on demand has made its callers' promises by then.
 */
export function tagPromises(): void {
  const state = tagging();
  if (state.isOn || storeKey()) return;
  state.isOn = true;
  const { owners } = context();
  const stop = process.getBuiltinModule("node:v8").promiseHooks.onInit((promise, parent) => {
    // A promise that follows another is settled by a microtask, and so never during a read.
    if (parent !== undefined) return;
    const owner = owners.getStore();
    if (owner) new state.Tag(promise, owner);
    else if (!isWatching() && state.isOn) {
      state.isOn = false;
      stop();
    }
  });
}
