// Parses one record or manifest, and checks what needs no other file: its version, canonical form and members.

import { precedes, quoted } from "../util/index.js";
import type { Fault } from "./fault.js";
import { parseEvidence } from "./json.js";
import { isKnownAdditionsVersion } from "./layout.js";
import type { AnyManifest, StageRecord } from "./record.js";
import { MANIFEST, RECORD, type Rules } from "./schema.js";
import { faultOf, isObject } from "./shape.js";
import { versionOf } from "./versions.js";

export interface ParsedFile<T> {
  /** Present if all members have the right types, even if there are other faults. */
  value?: T;
  /** Each fault names the check that it fails. A `format` fault means an unknown version, not a bad file. */
  faults: (Fault & { check: "format" | "canonical" | "envelope" })[];
}

/** Adds to `unexamined` the names of members that the schema does not know. */
export function parseRecord(
  bytes: Uint8Array,
  unexamined = new Set<string>(),
): ParsedFile<StageRecord> & { rules?: Rules } {
  const { value, fault } = parseEvidence(bytes);
  const format = isObject(value) ? value.format : undefined;
  const version = versionOf(format, "stage-receipt");
  if (version === "unknown") return unknownVersion(format);
  const faults: ParsedFile<StageRecord>["faults"] = [];
  if (fault) faults.push({ check: "canonical", code: fault.code, detail: `the record ${fault.detail}` });
  // A number would be reported again as a member of the wrong type.
  if (value === undefined || fault?.code === "json-number") return { faults };

  const record = value as StageRecord;
  const rules = version && rulesFor(record, version);
  const misfit = rules ? faultOf(RECORD[rules], record, unexamined) : formatFault(format, "stage-receipt");
  for (const found of misfit ? [misfit] : faultsOfMeaning(record, rules, unexamined)) {
    faults.push({ check: "envelope", ...found });
  }
  return misfit ? { faults } : { value: record, rules, faults };
}

export function parseManifest(bytes: Uint8Array, unexamined = new Set<string>()): ParsedFile<AnyManifest> {
  const { value, fault } = parseEvidence(bytes);
  const format = isObject(value) ? value.format : undefined;
  const version = versionOf(format, "stage-receipt-chain");
  if (version === "unknown") return unknownVersion(format);
  const faults: ParsedFile<AnyManifest>["faults"] = [];
  // No digest covers a manifest, so it need not be canonical. But every JSON parser must read it the same way.
  if (fault && (value === undefined || fault.code === "byte-order-mark")) {
    faults.push({ check: "canonical", code: fault.code, detail: `the manifest ${fault.detail}` });
  }
  if (value === undefined) return { faults };
  const misfit = version ? faultOf(MANIFEST, value, unexamined) : formatFault(format, "stage-receipt-chain");
  return misfit ? { faults: [...faults, { check: "envelope", ...misfit }] } : { value: value as AnyManifest, faults };
}

function formatFault(format: unknown, family: string): Fault {
  if (format === undefined) return { code: "missing-member", detail: `format is absent; it must be ${family}/0.N` };
  const found = typeof format === "string" ? quoted(format) : "not a string";
  return { code: "bad-member", detail: `format is ${found}; it must be ${family}/0.N` };
}

function unknownVersion(format: unknown): ParsedFile<never> {
  const detail = `the format is ${quoted(String(format))}, and this verifier reads 0.0-preview and 0.N. Upgrade stagewire`;
  return { faults: [{ check: "format", code: "unknown-version", detail }] };
}

function faultsOfMeaning(record: StageRecord, rules: Rules | undefined, unexamined: Set<string>): Fault[] {
  const faults: Fault[] = [];
  for (const member of SELF_DIGESTS.filter((name) => name in record)) {
    unexamined.delete(member);
    faults.push({ code: "self-digest", detail: `${member} is a self-digest; a record cannot hold its own digest` });
  }
  if (lacksConstants(record)) {
    faults.push({ code: "missing-constants", detail: "assertions do not name the constants that they depend on" });
  }
  const { started, ended } = record.time;
  if (rules !== "preview" && precedes(ended, started)) {
    faults.push({ code: "time-reversed", detail: `it ends at ${ended}, before it starts at ${started}` });
  }
  return faults;
}

const SELF_DIGESTS = ["receipt_digest", "receipt_id"];
const NEED_NO_CONSTANTS = ["constants", "undeclared", "corpus_manifest"];

function rulesFor(record: StageRecord, version: "preview" | "draft"): Rules {
  return version === "draft" && isKnownAdditionsVersion(record.stagewire?.version) ? "ours" : version;
}

function lacksConstants({ assertions }: StageRecord): boolean {
  if (isObject(assertions.constants) && Object.keys(assertions.constants).length > 0) return false;
  return Object.keys(assertions).some((key) => !NEED_NO_CONSTANTS.includes(key));
}
