// What a replay calls the pipeline with.
import { ReplayError } from "../diff/index.js";
import { readInput, type StoredRun } from "../read/index.js";
import { listed } from "../util/index.js";
import { flawOf } from "./recorded-values.js";
import type { ReplayCode, ReplayRow } from "./report.js";
import { checkedHeaders, readRequest, servedRecord } from "./served.js";

export interface Start {
  value?: unknown;
  /** It is freshly decoded, and its instances are still to be revived. */
  isRecorded?: boolean;
  /** Why there is no value. */
  obstacle?: ReplayRow;
  /** What the value lacks, which may be why a replay fails. */
  caveat?: ReplayRow;
}

const row = (code: ReplayCode, detail: string): ReplayRow => ({ result: "NOT-RUN", name: "input", code, detail });

export async function startOf(run: StoredRun, options: { input?: unknown; headers?: HeadersInit }): Promise<Start> {
  const served = servedRecord(run);
  if (options.headers && (served === undefined || "input" in options)) {
    throw new ReplayError(
      "bad-option",
      "Headers can be supplied only to the recorded request of a run that stagewire/server made.",
    );
  }
  if ("input" in options) return { value: options.input };
  if (served === undefined) return recordedInput(run);
  const read = await readRequest(run, served, checkedHeaders(options.headers));
  if (read === undefined) {
    const isWithheld = served.record.stagewire?.withheld?.some(({ side }) => side === "input");
    return {
      obstacle: isWithheld
        ? row("withheld", "the run's request is withheld")
        : row("not-recorded", "the run's request was not recorded"),
    };
  }
  const lacking = `the request was made without ${listed(read.cut)}, whose values were cut. Supply those that matter with --header`;
  return { value: read.request, caveat: read.cut.length > 0 ? row("cut", lacking) : undefined };
}

async function recordedInput(run: StoredRun): Promise<Start> {
  const { input, withheld, not_recorded } = run.records[0]?.record.stagewire ?? {};
  const blocked = (code: ReplayCode, reason: string): Start => ({ obstacle: row(code, `the run's input ${reason}`) });
  if (withheld?.some(({ side }) => side === "run-input")) return blocked("withheld", "is withheld");
  if (not_recorded?.some(({ side }) => side === "run-input")) return blocked("not-recorded", "was not recorded");
  const value = await readInput(run);
  const flaw = input && flawOf(input, value);
  // A cut key does no harm: its stars match the cut in the request.
  return flaw && flaw.code !== "cut" ? blocked(flaw.code, flaw.reason) : { value, isRecorded: true };
}
