const MiB = 2 ** 20;
const GiB = 2 ** 30;

/** The writer stays inside these, so the verifier may refuse whatever lies beyond. See docs/limits.md. */
export const LIMITS = {
  /** An encoded argument or result, and any artifact that the verifier must parse. */
  valueBytes: 256 * MiB,
  /** Bits of one bigint. The time to write its digits grows faster than their number. */
  bigintBits: 2 ** 18,
  /** Levels of a value; deeper parts become placeholders. */
  valueDepth: 128,
  /** Objects that occur twice in a value are copied, up to these two limits. Past either, references are written. */
  repeatedObjects: 100_000,
  repeatedBytes: 8 * MiB,
  /** Levels of stored JSON. A level of a value can take three. */
  jsonDepth: 512,
  /** One HTTP body or byte stream; the rest is declared as not recorded. */
  bodyBytes: 16 * GiB,
  recordBytes: 64 * MiB,
  manifestBytes: 256 * MiB,
  tagsInRun: 64,
  /** Characters of a tag's value. */
  tagLength: 1024,
  recordsInRun: 500_000,
  bytesInRun: 1024 * GiB,
} as const;
