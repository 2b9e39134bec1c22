// Notices a stage call that a queue, a pool or an emitter has carried into another run's async context.

import { processWide } from "../../util/index.js";
import { isObjectOrFunction } from "../errors.js";
import type { Lineage } from "./lineage.js";

/** What is needed here of an open run. */
export interface WatchedRun {
  readonly settings: { id: string };
  readonly listening: boolean;
  readonly lineage: Lineage;
  addGap(code: "wrong-run", why: string): void;
  warnOnce(code: string, message: string): void;
}

/** The runs that took one object as their `input`. */
interface Takers {
  open: Set<WatchedRun>;
  ever: WeakSet<WatchedRun>;
}

const takers = (): WeakMap<object, Takers> => processWide("run-inputs", () => new WeakMap());
const outerRuns = (): WeakMap<WatchedRun, WatchedRun> => processWide("outer-runs", () => new WeakMap());

/** Notes that `input` belongs to `run`, which began inside `outer`. Call the result when the run has closed. */
export function claimInput(run: WatchedRun, input: unknown, outer: WatchedRun | undefined): () => void {
  const runs = (isObjectOrFunction(input) && takers().get(input)) || { open: new Set(), ever: new WeakSet() };
  if (isObjectOrFunction(input)) takers().set(input, runs as Takers);
  runs.open.add(run);
  runs.ever.add(run);
  if (outer) outerRuns().set(run, outer);
  return () => {
    runs.open.delete(run);
    outerRuns().delete(run);
  };
}

/** Whether the call belongs to another run. If so, both runs have declared it, and it must go unrecorded. */
export function isInWrongRun(run: WatchedRun, stage: string, args: readonly unknown[]): boolean {
  const owners = new Set(args.flatMap((value) => (isObjectOrFunction(value) ? otherOwners(run, value) : [])));
  if (owners.size === 0) return false;
  const call = `a call of ${JSON.stringify(stage)}`;
  run.addGap("wrong-run", `${call} was left out, since its argument is another run's input`);
  for (const owner of owners)
    owner.addGap("wrong-run", `${call} with this run's input ran in another run's context, unrecorded`);
  run.warnOnce(
    "wrong-run",
    `In run ${run.settings.id}, ${call} has another run's input, so it is not recorded. Wrap queued work in bind().`,
  );
  return true;
}

function otherOwners(run: WatchedRun, value: object): WatchedRun[] {
  const runs = takers().get(value);
  if (runs === undefined || runs.ever.has(run) || run.lineage.hasOutput(value)) return [];
  const open = [...runs.open].filter(({ listening }) => listening);
  return open.some((other) => areNested(run, other)) ? [] : open;
}

/** `job` ran in `run`, and holds a text of the input of `owner`. */
export function declareWrongRun(run: WatchedRun, owner: WatchedRun, job: string): void {
  run.addGap("wrong-run", `${job} holds a text of another run's input, which this run had not seen`);
  owner.addGap("wrong-run", `${job} with a text of this run's input ran in another run's context`);
  run.warnOnce("wrong-run", `In run ${run.settings.id}, ${job} holds another run's input. Wrap queued work in bind().`);
}

/** A run and the runs that it starts work on the same data. */
export function areNested(one: WatchedRun, other: WatchedRun): boolean {
  return isInside(one, other) || isInside(other, one);
}

function isInside(run: WatchedRun, outer: WatchedRun): boolean {
  const next = outerRuns().get(run);
  return next !== undefined && (next === outer || isInside(next, outer));
}
