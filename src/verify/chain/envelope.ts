// Parses each record, and checks its envelope: the format version, the canonical form and the required members.

import { nodeName, parseRecord } from "../../format/index.js";
import { counted, listed } from "../../util/index.js";
import type { ExaminedRecord, Findings } from "./findings.js";

export class Envelopes {
  readonly unexamined = new Set<string>();
  private readonly versions = new Set<string>();
  private count = 0;

  constructor(private readonly findings: Findings) {}

  /** The record, if its members have their types, so that other checks can read it. */
  examine(file: string, bytes: Uint8Array, digest: string): ExaminedRecord | undefined {
    const { value: record, rules, faults } = parseRecord(bytes, this.unexamined);
    this.findings.addFaults(faults, file);
    if (!record) return undefined;
    this.versions.add(record.format);
    this.count++;
    const ours = rules === "ours" ? record.stagewire : undefined;
    return {
      file,
      digest,
      bytes: bytes.length,
      node: nodeName(record.stage),
      record,
      ours,
      preview: rules === "preview",
    };
  }

  finish(): void {
    const { findings } = this;
    if (this.count === 0) return;
    const records = counted(this.count, "record");
    findings.passUnlessFailed("format", `${records} in ${listed(this.versions)}`);
    findings.passUnlessFailed("canonical", `${records} in the canonical form of §2`);
    findings.passUnlessFailed("envelope", `${records} with the thirteen members of §1`);
    if (this.unexamined.size === 0) return;
    const detail = `members that this verifier has no rule for: ${listed(this.unexamined, 50)}`;
    findings.notRun("members", "unexamined-member", detail);
  }
}
