import { quoted } from "../../util/index.js";
import type { ExaminedRecord, Findings } from "./findings.js";

/** Checks the hash chain (R6): each record has the digest of the one before, the same run id and the next index. */
export class LinkCheck {
  private index = 0;
  private readonly gapIndices = new Set<number>();
  private readonly holes: { from: number; to: number; file: string }[] = [];

  constructor(
    private runId: string | undefined,
    private readonly findings: Findings,
  ) {}

  /** `previous` is the digest of the file before: `null` for the first, `undefined` if it could not be read. */
  add({ record, file, preview, ours }: ExaminedRecord, previous: string | null | undefined, position: number): void {
    const { findings } = this;
    if (previous !== undefined && record.prev !== previous) {
      const wanted = previous ?? "null, as it is the first record";
      findings.fail("links", "broken-link", `prev is ${record.prev && quoted(record.prev)}, not ${wanted}`, file);
    }
    if (preview) return;

    this.runId ??= record.run_id;
    if (record.run_id !== this.runId) {
      findings.fail("links", "wrong-run", `its run_id is ${quoted(record.run_id)}, not ${quoted(this.runId)}`, file);
    }
    const index = Number(record.stage.index);
    if (ours ? index !== position : index <= this.index) {
      findings.fail("links", "bad-index", `its index is ${index}, but it is record ${position} of the chain`, file);
    } else if (!ours && index > this.index + 1) this.holes.push({ from: this.index + 1, to: index, file });
    this.index = Math.max(this.index, index);
    for (const gap of record.emission.gaps) this.gapIndices.add(Number(gap.index));
  }

  /** Another writer may skip an index where it declares a gap. */
  checkHoles(manifestGaps: readonly { index: string }[] = []): void {
    for (const gap of manifestGaps) this.gapIndices.add(Number(gap.index));
    for (const { from, to, file } of this.holes) {
      let index = from;
      while (index < to && this.gapIndices.has(index)) index++;
      if (index < to) this.findings.fail("links", "bad-index", `index ${index} has neither a record nor a gap`, file);
    }
  }
}
