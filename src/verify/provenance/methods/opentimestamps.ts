import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { equalBytes, isPlainObject, messageOf, sha256Hex } from "../../../util/index.js";
import { type Roots, rootFileJson, rootParser } from "../roots.js";
import { formatInstant, parseInstant } from "../time.js";
import { attestationsOf, parseOts, type Stamp } from "./ots-file.js";
import { combineVerdicts, type ProofVerdict, refuted, unproven } from "./verdict.js";

/** Miners set a block's time, and the network accepts one that is off by about this much. */
export const BLOCK_TIME_SLACK = 2 * 3600_000;

export const blockHeaders = rootParser("a file of Bitcoin block headers", (file) => {
  const headers = rootFileJson(file);
  if (!isPlainObject(headers)) throw new Error("it must be an object from each height to 160 hex digits");
  const parsed = Object.entries(headers).map(([height, hex]): [number, string] => {
    if (!/^\d+$/.test(height)) throw new Error(`${JSON.stringify(height)} is not a block's height`);
    if (typeof hex === "string" && /^[0-9a-f]{160}$/i.test(hex)) return [Number(height), hex];
    throw new Error(`the header of block ${height} must be 160 hex digits`);
  });
  return [new Map(parsed)];
});

/** `asserted` is the time that the proof's file states, if it states one. */
export function checkOpenTimestamps(
  proof: Uint8Array,
  digest: Uint8Array,
  roots: Roots,
  asserted?: string | null,
): ProofVerdict {
  let stamp: Stamp;
  try {
    stamp = parseOts(proof);
  } catch (error) {
    return refuted("anchor-malformed", `the OpenTimestamps proof cannot be read: ${messageOf(error)}`);
  }
  if (!equalBytes(stamp.message, digest)) {
    return refuted("anchor-other-head", `the OpenTimestamps proof is of sha256:${bytesToHex(stamp.message)}`);
  }
  const attestations = attestationsOf(stamp);
  const blocks = attestations.flatMap(({ height, stamp }) =>
    height === undefined ? [] : checkBlock(height, stamp.message, roots),
  );
  const isOtherTime = (block: ProofVerdict): boolean =>
    block.result === "PASS" && block.existedBy - BLOCK_TIME_SLACK !== parseInstant(asserted);
  if (asserted && blocks.every(isOtherTime))
    return refuted("anchor-invalid", "its proof does not attest its asserted_time");
  const calendars = attestations.flatMap(({ calendar }) => calendar ?? []).join(", ");
  const unfinished = calendars
    ? unproven("anchor-pending", `pending at ${calendars}; \`stagewire upgrade\` adds the finished proof as a new file`)
    : unproven("anchor-unsupported", "the OpenTimestamps proof has no attestation that this verifier knows");
  return combineVerdicts(blocks) ?? unfinished;
}

/** Only a header that the user supplies counts: a header states its own difficulty, so anyone could forge one. */
function checkBlock(height: number, merkleRoot: Uint8Array, roots: Roots): ProofVerdict {
  const hex = blockHeaders(roots.bitcoinHeaders)
    .find((headers) => headers.has(height))
    ?.get(height);
  if (hex === undefined) {
    return unproven("anchor-untrusted", `it names Bitcoin block ${height}; give that header with --bitcoin-headers`);
  }
  const header = hexToBytes(hex);
  if (!equalBytes(header.subarray(36, 68), merkleRoot)) {
    return refuted("anchor-invalid", `the proof does not lead to the Merkle root of Bitcoin block ${height}`);
  }
  const time = new DataView(header.buffer).getUint32(68, true) * 1000;
  const hash = bytesToHex(hexToBytes(sha256Hex(hexToBytes(sha256Hex(header)))).reverse());
  const witness = `Bitcoin block ${height} (${hash}, dated ${formatInstant(time)}, plus 2 hours for miners' clocks)`;
  return { result: "PASS", existedBy: time + BLOCK_TIME_SLACK, witness };
}
