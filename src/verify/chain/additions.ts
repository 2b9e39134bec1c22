// Checks a record's `stagewire` member, which holds our additions to the format. Reads no artifact.
import {
  type Additions,
  CLOSING_STAGE,
  digest,
  EDGE_PREFIX,
  type Entry,
  isEdge,
  type Plan,
} from "../../format/index.js";
import { counted, listed, quoted } from "../../util/index.js";
import { sameList } from "./coverage.js";
import { checkExchanges } from "./exchanges.js";
import type { ChainCheck, ExaminedRecord, Findings } from "./findings.js";

export class AdditionsCheck implements ChainCheck {
  private first?: ExaminedRecord;
  private closing?: ExaminedRecord;
  private records = 0;
  private exchanges = 0;

  constructor(private readonly findings: Findings) {}

  add(examined: ExaminedRecord): void {
    const { findings } = this;
    const { record, file, ours } = examined;
    this.first ??= examined;
    if (!ours !== !this.first.ours) {
      findings.fail("envelope", "bad-member", "only some records of this run have this stagewire member", file);
    }
    if (!ours) return;
    this.records++;
    this.exchanges += ours.exchanges?.length ?? 0;
    if (digestOf(ours.config) !== record.instrument.config_digest) {
      findings.fail("config", "config-mismatch", "config_digest is not the digest of stagewire.config", file);
    }
    this.checkPlan(examined, ours, this.first);
    this.checkPlace(examined, ours);
    checkEntries(record.inputs, examined, findings);
    checkEntries(record.outputs, examined, findings);
    checkExchanges(examined, findings);
    reportAbsences(ours, file, findings);
  }

  finish(): void {
    const { findings } = this;
    if (this.records === 0) return;
    findings.passUnlessFailed("config", `each config_digest is the digest of the settings in its record`);
    if (this.first?.ours?.plan)
      findings.passUnlessFailed("plan", "each manifest_digest is the digest of the run's plan");
    if (this.exchanges === 0) return;
    const exchanges = counted(this.exchanges, "HTTP exchange");
    findings.passUnlessFailed("exchanges", `${exchanges}, none claiming more than is kept`);
  }

  private checkPlan({ record, file }: ExaminedRecord, { plan }: Additions, first: ExaminedRecord): void {
    const mismatch = (detail: string): void => this.findings.fail("plan", "plan-mismatch", detail, file);
    const { manifest_digest } = record.instrument;
    if (manifest_digest !== first.record.instrument.manifest_digest) {
      mismatch("its manifest_digest is not that of the first record");
    }
    if (!plan) {
      if (record.prev === null) mismatch("the first record lacks stagewire.plan");
    } else if (digestOf(plan) !== manifest_digest) mismatch("manifest_digest is not the digest of stagewire.plan");
    else if (!declaresPlan(record.coverage, plan))
      mismatch("its declared and optional stages are not those of the plan");
  }

  private checkPlace(examined: ExaminedRecord, ours: Additions): void {
    const { record, file } = examined;
    const misplaced = (detail: string): void => this.findings.fail("envelope", "bad-member", detail, file);
    // A writer may die between its closing record and its manifest, and recovery then adds its own.
    const isRecovery = record.stage.name === CLOSING_STAGE && ours.recovered && !this.closing?.ours?.recovered;
    if (this.closing && !isRecovery) misplaced("it comes after the closing record");
    if (record.prev !== null && (ours.input || ours.replay_of)) misplaced("only the first record has the run's input");
    const { continues, cites = [] } = ours;
    if (continues && (record.prev !== null || !cites.some(({ head }) => head === continues.head)))
      misplaced("only the first record can continue a run, and it must cite that run");
    if (record.stage.name === CLOSING_STAGE) this.closing = examined;
    else if (ours.recovered) misplaced("only the closing record can say that the run was recovered");
  }
}

function digestOf(json: unknown): string | undefined {
  try {
    return digest(json);
  } catch {
    return undefined; // The record is not canonical, and has failed for that.
  }
}

function declaresPlan(coverage: ExaminedRecord["record"]["coverage"], { stages }: Plan): boolean {
  const names = (planned: Plan["stages"]): string[] => planned.map((stage) => stage.name).sort();
  return (
    sameList(coverage.declared_stages.toSorted(), names(stages)) &&
    sameList(coverage.optional_stages?.toSorted(), names(stages.filter((stage) => stage.optional)))
  );
}

function checkEntries(entries: Entry[], { file, record }: ExaminedRecord, findings: Findings): void {
  if (entries.length > 1 && new Set(entries.map((entry) => entry.name)).size < entries.length) {
    findings.fail("envelope", "bad-member", "two inputs, or two outputs, have the same name", file);
  }
  for (const entry of entries) {
    if ((entry.role === "edge") !== isEdge(entry)) {
      const detail = `${quoted(entry.name)} must have both the role "edge" and the prefix "${EDGE_PREFIX}", or neither`;
      findings.fail("envelope", "bad-member", detail, file);
    }
    if (entry.placeholders) {
      const placeholders = counted(Number(entry.placeholders), "placeholder");
      findings.notRun("recorded", "placeholder", `${quoted(entry.name)} holds ${placeholders}`, file);
    }
    // Credentials are routinely cut from HTTP bodies and a served response's headers, so those cuts get no row.
    const isCut =
      entries === record.outputs &&
      entry.role !== "response" &&
      entry.cuts?.some(({ reason }) => !reason.startsWith("header:"));
    if (isCut) findings.notRun("recorded", "cut", `a secret was cut from the output ${quoted(entry.name)}`, file);
    if (entry.partial === undefined) continue;
    findings.notRun("recorded", "not-recorded", `${quoted(entry.name)} is partial: ${quoted(entry.partial)}`, file);
  }
}

function reportAbsences(ours: Additions, file: string, findings: Findings): void {
  for (const { side, name, reason } of ours.withheld ?? []) {
    findings.notRun("withheld", "withheld", `${side} ${quoted(name)} is withheld: ${quoted(reason)}`, file);
  }
  for (const { side, name, reason } of ours.not_recorded ?? []) {
    findings.notRun("recorded", "not-recorded", `${side} ${quoted(name)} was not recorded: ${quoted(reason)}`, file);
  }
  for (const { method, origin, count, owner, telemetry } of ours.outside_calls ?? []) {
    if (telemetry) continue;
    const where = owner === "unknown" ? "by an unknown stage" : "outside any stage";
    const calls = counted(Number(count), "call");
    findings.notRun("recorded", "not-recorded", `${calls} of ${quoted(`${method} ${origin}`)} ${where}`, file);
  }
  if (ours.late_secrets) {
    const detail = `a secret was learned too late to cut, and may be in ${listed(ours.late_secrets)}`;
    findings.notRun("secrets", "late-secret", detail, file);
  }
}
