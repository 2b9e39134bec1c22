import { ANCHOR_FORMAT, MANIFEST_FORMAT, RECORD_FORMAT, SIGNATURE_FORMAT } from "./layout.js";
import { FIRST_VALUE_ENCODING, VALUE_ENCODING } from "./value.js";

const BESIDE_THE_CHAIN = [
  SIGNATURE_FORMAT,
  "prml-linkage/0",
  ANCHOR_FORMAT,
  VALUE_ENCODING,
  "stagewire-open/1",
  "stagewire-encrypted/1",
  "stagewire-trust/1",
  "stagewire-batch/1",
  "stagewire-batch-list/2",
  "stagewire-batch-list/3",
  "stagewire-inclusion/1",
  "stagewire-pack/1",
  "stagewire-pack/3",
  "stagewire-pack/4",
  "stagewire-report/1",
  "stagewire-catalog/2",
];

/** The formats that this package writes and reads. `0.N` stands for any minor version. `reads` only ever grows. */
export const FORMATS: { readonly writes: readonly string[]; readonly reads: readonly string[] } = {
  writes: [RECORD_FORMAT, MANIFEST_FORMAT, ...BESIDE_THE_CHAIN],
  reads: [
    "stage-receipt/0.0-preview",
    "stage-receipt/0.N",
    "stage-receipt-chain/0.0-preview",
    "stage-receipt-chain/0.N",
    ...BESIDE_THE_CHAIN,
    "stagewire-batch-list/1",
    // Its rows are never used: a query reads the runs themselves, until the next seal builds the catalog again.
    "stagewire-catalog/1",
    FIRST_VALUE_ENCODING,
    "onetrace-trust/0.1",
    "prml/0.1",
    "prml/0.2",
  ],
};

const FORMAT = /^(stage-receipt(?:-chain)?)\/(0|[1-9]\d*)\.(0-preview$|\d+)(.*)$/;

type FormatVersion = "preview" | "draft" | "unknown";

/** `undefined` if `format` does not name a version of this family. */
export function versionOf(format: unknown, family: "stage-receipt" | "stage-receipt-chain"): FormatVersion | undefined {
  const [, name, major, minor, rest] = (typeof format === "string" && FORMAT.exec(format)) || [];
  if (name !== family) return undefined;
  if (major !== "0" || rest !== "") return "unknown";
  return minor === "0-preview" ? "preview" : "draft";
}

/** Whether an instrument's version is the digest of its function's source, as for a stage that names no instrument. */
export function isSourceVersion(version: string): boolean {
  return version.startsWith("source-sha256:");
}
