// What the run's function returned. It is kept in the closing record, unless it is the result of the call that both
// began and ended last. `diff` relies on that rule, since no digest covers the manifest's mark.
import { RUN_OUTPUT } from "../../format/index.js";
import { WEAKEST } from "../api/labels.js";
import type { Settings } from "../api/settings.js";
import {
  asNotRecorded,
  asWithheld,
  type DraftEntry,
  finalizePart,
  losesProxy,
  PROXY_NOTE,
  type SnapshotContext,
  storePart,
  takeSnapshot,
  withhold,
} from "../call/part.js";
import type { Draft } from "../chain/chain.js";
import { addClosingBoundary } from "../chain/closing-draft.js";
import type { RunFiles } from "../chain/run-files.js";
import { isObjectOrFunction } from "../errors.js";
import { isLive } from "../value/kinds.js";
import { type CallNode, contentKey, type Lineage } from "./lineage.js";

type OutputContext = SnapshotContext & { settings: Settings; files: RunFiles; lineage: Lineage };

export class RunOutput {
  readonly #run: OutputContext;
  readonly #part: DraftEntry;
  /** For a stream, the call that records its items. */
  readonly #streamedBy: CallNode | undefined;

  constructor(run: OutputContext, value: unknown) {
    // `false` would override the search for withheld data, which only a value's own label may do.
    const part: DraftEntry = {
      side: "output",
      role: "result",
      name: RUN_OUTPUT,
      label: undefined,
      trust: WEAKEST,
      withhold: undefined,
    };
    takeSnapshot(part, value, run);
    const sources = run.lineage.find(value, () => part.snapshot?.digest ?? "none").map(({ source }) => source);
    part.trust = sources.find(({ digest }) => digest === part.snapshot?.digest)?.trust ?? WEAKEST;
    this.#run = run;
    this.#part = part;
    this.#streamedBy =
      isObjectOrFunction(value) && isLive(value) && run.lineage.hasOutput(value) ? sources[0]?.node : undefined;
  }

  isResultOf(call: CallNode | undefined): boolean {
    if (call === undefined) return false;
    return call === this.#streamedBy || (call.result !== undefined && call.result === contentKey(this.#part.snapshot));
  }

  addTo(closing: Draft, stem: string): void {
    const { settings, withheldData, files } = this.#run;
    const { additions } = closing;
    const part = this.#part;
    finalizePart(part, files.secrets, withheldData);
    // No search finds a withheld text that the function has reworded.
    if ((settings.withholdsArguments || !withheldData.isEmpty) && settings.inputLabel.withhold !== false)
      withhold(part, "the run withholds data, from which it may be made");
    if (part.withheld) additions.withheld = [...(additions.withheld ?? []), asWithheld(part)];
    else if (part.problem) {
      additions.not_recorded = [asNotRecorded(part)];
      addClosingBoundary(closing, "not-recorded", "the run's output was not recorded");
    } else {
      closing.outputs.push(storePart(part, { files, stem, keepsOriginals: false }));
      if (losesProxy(part)) addClosingBoundary(closing, "not-recorded", PROXY_NOTE);
    }
  }
}
