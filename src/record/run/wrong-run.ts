// Notices a stage call that a queue, a pool or an emitter has carried into another run's async context.

import { processWide } from "../../util/index.js";
import { isObjectOrFunction } from "../errors.js";
import type { OpenRun } from "./open-run.js";

/** The runs that took one object as their `input`. */
interface Takers {
  open: Set<OpenRun>;
  ever: WeakSet<OpenRun>;
}

const takers = (): WeakMap<object, Takers> => processWide("run-inputs", () => new WeakMap());
const outerRuns = (): WeakMap<OpenRun, OpenRun> => processWide("outer-runs", () => new WeakMap());

/** Notes that `input` belongs to `run`, which began inside `outer`. Call the result when the run has closed. */
export function claimInput(run: OpenRun, input: unknown, outer: OpenRun | undefined): () => void {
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
export function isInWrongRun(run: OpenRun, stage: string, args: readonly unknown[]): boolean {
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

function otherOwners(run: OpenRun, value: object): OpenRun[] {
  const runs = takers().get(value);
  if (runs === undefined || runs.ever.has(run) || run.lineage.hasOutput(value)) return [];
  const open = [...runs.open].filter(({ listening }) => listening);
  // A run and the runs that it starts work on the same data.
  return open.some((other) => isInside(run, other) || isInside(other, run)) ? [] : open;
}

function isInside(run: OpenRun, outer: OpenRun): boolean {
  const next = outerRuns().get(run);
  return next !== undefined && (next === outer || isInside(next, outer));
}
