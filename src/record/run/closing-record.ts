// What a run has seen by its end that no stage's record holds: its own error or output, and work outside any stage.
import type { Crossing } from "../../capture/index.js";
import { CLOSING_STAGE } from "../../format/index.js";
import type { Secrets } from "../../redact/index.js";
import { type Clock, unlessEmpty } from "../../util/index.js";
import type { Settings } from "../api/settings.js";
import { boundariesFor } from "../call/crossings.js";
import { type Failures, type Thrown, WITHHELD_MESSAGE } from "../call/outcome.js";
import type { Draft } from "../chain/chain.js";
import { closingDraft } from "../chain/closing-draft.js";
import type { OutsideCalls } from "./outside-calls.js";
import type { RunOutput } from "./run-output.js";
import type { WithheldData } from "./withheld.js";

interface EndingRun {
  settings: Settings;
  now: Clock;
  thrown: Thrown;
  error: Error | undefined;
  failures: Failures;
  secrets: Secrets;
  withheldData: WithheldData;
  crossings: Set<Crossing>;
  outsideCalls: OutsideCalls;
  cutText(text: string): string;
}

/** Drafts the closing record. Gives nothing if there is nothing to say, unless the record `isNeeded` anyway. */
export function closingRecordOf(
  run: EndingRun,
  output: RunOutput | undefined,
  isNeeded: boolean,
): ((stem: string) => Draft) | undefined {
  const { thrown, failures } = run;
  const unrecorded = thrown && (run.error || !failures.has(thrown.error)) ? thrown : undefined;
  const outside = run.outsideCalls.finish().map((each) => ({ ...each, origin: run.secrets.cutText(each.origin) }));
  const crossed = boundariesFor(run.crossings, CLOSING_STAGE).map((each) => ({
    ...each,
    note: run.cutText(each.note),
  }));
  if (!isNeeded && !output && !unrecorded && outside.length + crossed.length === 0) return undefined;
  const site = { origin: "run", exchanges: [], withholdsText: !run.withheldData.isEmpty };
  const failure = unrecorded && failures.describe(unrecorded.error, site);
  const additions = {
    error: failure?.error,
    cut_from: failure?.cut ? ["outcome"] : undefined,
    withheld: failure?.withheld ? [WITHHELD_MESSAGE] : undefined,
    outside_calls: unlessEmpty(outside),
  };
  return (stem) => {
    const draft = closingDraft(run.now(), failure?.outcome ?? { class: "ok" }, additions, run.settings.undeclared);
    draft.boundaries.push(...crossed);
    output?.addTo(draft, stem);
    return draft;
  };
}
