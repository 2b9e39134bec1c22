import type { AsyncLocalStorage } from "node:async_hooks";
import type { Citation } from "../../format/index.js";
import { processWide } from "../../util/index.js";
import type { Definition } from "../api/definition.js";
import type { Closed, RunOptions } from "../api/options.js";

export interface Replay {
  source: Citation;
  /** A folder that is removed afterwards. A replayed request is recorded there, not among the real ones. */
  scratch: string;
  /** What the code sees as its run's id. */
  runId: string;
  /** The tags that its runs start with. A kept replay holds the same person's data, so erasing by tag must find it. */
  tags?: Record<string, string>;
  /** The options that put one more run in `scratch`. */
  aside(): Partial<RunOptions>;
  /** Whether every run goes there, and not only a request's. */
  movesRuns: boolean;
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

/** During a replay, the options that keep a run away from the real ones. */
export function asideInReplay(): Partial<RunOptions> | undefined {
  const aside = replaySource()?.aside();
  return aside && { ...aside, sign: undefined, push: undefined, onClose: undefined };
}
