// Work that starts after its run has closed is recorded in a continuation: a new run that cites the first.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { continuationId } from "../../format/index.js";
import { deferred, messageOf } from "../../util/index.js";
import { offerToDrain } from "../api/drain.js";
import type { Closed } from "../api/options.js";
import type { Settings } from "../api/settings.js";
import { announce, closeWhenDone } from "./closing.js";
import type { Handover } from "./handover.js";
import { OpenRun } from "./open-run.js";
import { replaySource } from "./replay-source.js";

/** For each first run, the newest run of its series. */
const newest = new WeakMap<OpenRun, OpenRun>();
const firstOf = new WeakMap<OpenRun, OpenRun>();

/** The open run for late work of `closed`, or nothing once its `closeTimeout` has passed. Never throws. */
export function continuationOf(closed: OpenRun): OpenRun | undefined {
  const first = firstOf.get(closed) ?? closed;
  const last = newest.get(first) ?? first;
  if (last.listening) return last;
  const { handover } = last;
  if (handover === undefined || last.now() > handover.deadline) return undefined;
  const replay = replaySource();
  if (replay && !existsSync(replay.scratch)) return undefined;
  try {
    const opened = open(last, handover);
    newest.set(first, opened);
    firstOf.set(opened, first);
    return opened;
  } catch (error) {
    first.warnOnce("write-failed", `Late work of run ${first.settings.id} is not recorded: ${messageOf(error)}`);
    return undefined;
  }
}

function open(last: OpenRun, handover: Handover): OpenRun {
  const settings = continuing(last.settings, continuationId(handover.first.id, handover.count + 1));
  const run = new OpenRun(settings, undefined, last.now, handover);
  for (const secret of handover.secrets) run.secrets.add(secret);
  if (handover.withheldAny) run.withheldData.isPastLimit = true;
  run.texts.inherit(last.texts);
  run.lingers = true;
  const { promise: closed, resolve } = deferred<Closed>();
  replaySource()?.onRun?.(closed, "continuation");
  offerToDrain(
    closed,
    closeWhenDone(run, (result) => resolve(announce(settings, result))),
  );
  return run;
}

function continuing(settings: Settings, id: string): Settings {
  return {
    ...settings,
    id,
    dir: join(dirname(settings.dir), id),
    tags: {},
    ticket: undefined,
    optional: settings.declared,
    plan: (secrets) => {
      const plan = settings.plan(secrets);
      return { ...plan, stages: plan.stages.map((stage) => ({ ...stage, optional: "true" })) };
    },
  };
}
