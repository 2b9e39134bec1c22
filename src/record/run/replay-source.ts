import type { AsyncLocalStorage } from "node:async_hooks";
import type { Citation } from "../../format/index.js";
import { processWide } from "../../util/index.js";
import type { Definition } from "../api/definition.js";
import type { Closed } from "../api/options.js";

export interface Replay {
  source: Citation;
  /** A folder that is removed afterwards. A replayed request is recorded there, not among the real ones. */
  scratch: string;
  /** Hears of each run as it starts. */
  onRun?: (closed: Promise<Closed>, kind?: "continuation") => void;
  /** What to call in place of a stage's function, if anything. */
  stub?: (definition: Definition, args: unknown[]) => (() => unknown) | undefined;
}

const replays = (): AsyncLocalStorage<Replay> =>
  processWide("replay-source", () => new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)());

/** Runs that start inside `fn` say that they are replays of the source. */
export function asReplayOf<Result>({ source: { head, id }, ...replay }: Replay, fn: () => Result): Result {
  return replays().run({ ...replay, source: { head, id } }, fn);
}

export function replaySource(): Replay | undefined {
  return replays().getStore();
}
