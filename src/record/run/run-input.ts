// The run's `input`. It is kept under the first record, since no digest covers the manifest.
import { WEAKEST } from "../api/labels.js";
import type { Settings } from "../api/settings.js";
import {
  asNotRecorded,
  asWithheld,
  type DraftEntry,
  finalizePart,
  type SnapshotContext,
  storePart,
  takeSnapshot,
  withhold,
} from "../call/part.js";
import type { Draft } from "../chain/chain.js";
import type { RunFiles } from "../chain/run-files.js";

export function takeRunInput(run: SnapshotContext & { settings: Settings }, value: unknown): DraftEntry {
  const { settings } = run;
  const { name = "input", trust = WEAKEST, withhold: labelled } = settings.inputLabel;
  const part: DraftEntry = { side: "input", role: "value", name, label: undefined, trust, withhold: labelled };
  if (labelled) withhold(part, "its label withholds it");
  // The first record may be written before that stage has shown which part of the input is personal.
  if (settings.withholdsArguments) withhold(part, "a stage withholds an argument; inputLabel can keep it");
  takeSnapshot(part, value, run);
  return part;
}

export function addRunInput(
  run: SnapshotContext & { settings: Settings; files: RunFiles },
  part: DraftEntry,
  first: Draft,
): void {
  const { settings, withheldData, files } = run;
  const { additions, assertions } = first;
  finalizePart(part, files.secrets, withheldData);
  if (additions.withheld?.some(({ side }) => side === "input")) withhold(part, "the first stage withholds an input");
  if (part.withheld) additions.withheld = [...(additions.withheld ?? []), { ...asWithheld(part), side: "run-input" }];
  else if (part.problem) {
    additions.not_recorded = [...(additions.not_recorded ?? []), { ...asNotRecorded(part), side: "run-input" }];
  } else {
    additions.input = storePart(part, { files, stem: "", keepsOriginals: true });
    if (settings.inputLabel.trust !== undefined) return;
    const asArgument = first.inputs.find(({ digest }) => digest === additions.input?.digest);
    if (asArgument) additions.input.trust_class = asArgument.trust_class;
    const isLabelled = asArgument && !assertions.undeclared?.includes(`input:${asArgument.name}`);
    if (!isLabelled && !settings.strict) assertions.undeclared = [...(assertions.undeclared ?? []), "run-input"];
  }
}
