// Whether what the records say of their own coverage is true.

import { Completeness, type Coverage } from "../../format/index.js";
import { listed, without } from "../../util/index.js";
import type { ChainCheck, ExaminedRecord, Findings } from "./findings.js";

export function sameList(a: readonly string[] = [], b: readonly string[] = []): boolean {
  return a.length === b.length && a.every((item, i) => item === b[i]);
}

/** The checks of coverage that need only one record. */
export function checkOwnCoverage({ record, file, preview, ours }: ExaminedRecord, findings: Findings): void {
  const { declared_stages, emitting_stages, optional_stages, boundaries, completeness } = record.coverage;
  const unplanned = preview || !optional_stages ? [] : without(optional_stages, declared_stages);
  if (unplanned.length > 0) {
    findings.fail("coverage", "bad-coverage", `optional but not declared: ${listed(unplanned)}`, file);
  }
  if (completeness !== "complete") return;
  const lie = (fact: string): void =>
    findings.fail("coverage", "false-completeness", `it says complete, ${fact}`, file);
  const missing = sameList(declared_stages, emitting_stages) ? [] : without(declared_stages, emitting_stages);
  if (missing.length > 0) lie(`but these declared stages are not among the emitting: ${listed(missing)}`);
  else if (!preview && boundaries.length > 0) lie("but it has a boundary");
  else if (ours && declared_stages.length === 0) lie("but the run declares no stages");
}

export class CoverageCheck implements ChainCheck {
  readonly completeness = new Completeness();
  private first?: ExaminedRecord;

  /** `linear`: a closed run whose manifest has no `edges`, so its stages go in their declared order. */
  constructor(
    private readonly linear: boolean,
    private readonly findings: Findings,
  ) {}

  add(examined: ExaminedRecord): void {
    this.first ??= examined;
    this.completeness.add(examined);
    if (examined.preview) return;
    this.checkEmitting(examined);
    if (examined.ours) this.checkOurs(examined, this.first.record.coverage);
  }

  finish(): void {
    this.findings.passUnlessFailed("coverage", "no record claims a stage or a completeness that the chain lacks");
  }

  private checkEmitting({ record, file, ours }: ExaminedRecord): void {
    const { declared_stages, emitting_stages } = record.coverage;
    let early = emitting_stages.filter((name) => !this.completeness.emitted.has(name));
    if (early.length === 0 && this.linear && !ours) {
      const place = declared_stages.indexOf(record.stage.name);
      const later = new Set(place < 0 ? [] : declared_stages.slice(place + 1));
      early = emitting_stages.filter((name) => later.has(name));
    }
    if (early.length === 0) return;
    this.findings.fail("coverage", "bad-coverage", `listed as emitting before their turn: ${listed(early)}`, file);
  }

  private checkOurs({ record, file }: ExaminedRecord, first: Coverage): void {
    const { findings } = this;
    const { declared_stages, optional_stages, emitting_stages, completeness, boundaries } = record.coverage;
    if (!sameList(declared_stages, first.declared_stages) || !sameList(optional_stages, first.optional_stages)) {
      findings.fail("coverage", "bad-coverage", "it declares other stages than the first record does", file);
    }
    if (emitting_stages.length < this.completeness.emitted.size) {
      const detail = `it lists ${emitting_stages.length} stages as emitting, but ${this.completeness.emitted.size} have a record`;
      findings.fail("coverage", "bad-coverage", detail, file);
    }
    if (completeness === "complete" && this.completeness.tainted && boundaries.length === 0) {
      const detail = "it says complete, after a gap, a boundary, an undeclared stage or a recovery";
      findings.fail("coverage", "false-completeness", detail, file);
    }
  }
}
