// The one meaning of "complete": that of `verify --require complete`.
import { counted, listed, without } from "../util/index.js";
import { isBuiltInStage } from "./layout.js";
import type { Additions, AnyManifest, StageRecord } from "./record.js";

/** What is known of a record once it is parsed. */
export interface Covering {
  record: StageRecord;
  /** The `stagewire` member, if it is of a version that we know. */
  ours: Additions | undefined;
  /** The record is in the preview format, which only the base specification (§1 to §9) governs. */
  preview: boolean;
}

/** Takes a run's records in order, and keeps only what they add up to. */
export class Completeness {
  readonly emitted = new Set<string>();
  private readonly undeclared = new Set<string>();
  /** The kind of each boundary, keyed by the name that a report gives it. */
  private readonly boundaries = new Map<string, string>();
  private gaps = 0;
  private allowsAnyStage = false;
  private last?: Covering;

  add(covering: Covering): void {
    const { record, ours, preview } = covering;
    const { name } = record.stage;
    if (!this.last) this.allowsAnyStage = ours?.plan?.any_stage === "true";
    this.last = covering;
    if (!this.emitted.has(name) && !(ours && isBuiltInStage(name))) {
      this.emitted.add(name);
      if (!record.coverage.declared_stages.includes(name)) this.undeclared.add(name);
    }
    this.gaps += record.emission.gaps.length;
    if (!preview)
      for (const { name, kind } of record.coverage.boundaries) this.boundaries.set(`${name}: ${kind}`, kind);
  }

  /** Whether the records so far make it impossible for a later record to say that the run is complete. */
  get tainted(): boolean {
    return this.gaps > 0 || this.boundaries.size > 0 || this.undeclared.size > 0 || this.recovered;
  }

  /** Why the run is not complete. Skipped optional stages and boundaries of the forgiven kinds are no reason. */
  shortfalls(manifest: Pick<AnyManifest, "gaps" | "boundaries">, forgivenKinds: readonly string[] = []): string[] {
    if (!this.last) return ["it has no record"];
    const { record, ours, preview } = this.last;
    const { declared_stages, optional_stages = [], emitting_stages, completeness } = record.coverage;
    const absent = without(declared_stages, preview ? emitting_stages : this.emitted);
    const missing = without(absent, optional_stages);
    // Another writer declares in the manifest what came after its last record.
    const gaps = Math.max(this.gaps, manifest.gaps?.length ?? 0);
    for (const { name, kind } of manifest.boundaries ?? []) this.boundaries.set(`${name}: ${kind}`, kind);
    const boundaries = [...this.boundaries].flatMap(([named, kind]) => (forgivenKinds.includes(kind) ? [] : named));
    const undeclared = this.allowsAnyStage ? [] : [...this.undeclared];
    const reasons = [
      declared_stages.length === 0 && "it declares no stages",
      missing.length > 0 && `declared stages without a record: ${listed(missing)}`,
      declared_stages.length > 0 && undeclared.length > 0 && `undeclared stages: ${listed(undeclared)}`,
      gaps > 0 && `it has ${counted(gaps, "gap")}`,
      boundaries.length > 0 && `boundaries: ${listed(boundaries)}`,
      ours?.recovered && "it was recovered",
    ].filter((reason) => typeof reason === "string");
    const forgiven = completeness === "complete" || absent.length + this.boundaries.size + this.undeclared.size > 0;
    return reasons.length > 0 || forgiven ? reasons : ["its last record says so"];
  }

  get recovered(): boolean {
    return this.last?.ours?.recovered !== undefined;
  }
}
