// Checks a Rekor entry: its RFC 6962 inclusion proof, the log's signed checkpoint and, in v1, the log's signed time.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { concatBytes, equalBytes, fromBase64, toUtf8 } from "../../../util/index.js";
import { type SignedMessage, verifySignature } from "./signature.js";
import type { RekorEntry, RekorLog } from "./sigstore.js";

const HINT_BYTES = 4;

export class UnsupportedAlgorithm extends Error {}

/** Throws an error that names the first check to fail. */
export async function checkLogEntry(entry: RekorEntry, subject: Uint8Array, log: RekorLog): Promise<void> {
  const { key, signature, body, proof, promise } = entry;
  if (key) await assertSigned("the head", { key, data: subject, signature });

  const [text = "", signers = ""] = proof.checkpoint.split("\n\n");
  const hint = log.id.subarray(0, HINT_BYTES);
  // Witnesses may have signed it too.
  const signatures = Array.from(signers.matchAll(/^\u2014 \S+ (\S+)$/gm), ([, base64 = ""]) => fromBase64(base64));
  const logs = signatures.find((bytes) => equalBytes(bytes.subarray(0, HINT_BYTES), hint));
  if (logs === undefined) throw new Error("the log has not signed its checkpoint");
  await assertSigned("its checkpoint", {
    key: log.key,
    data: toUtf8(`${text}\n`),
    signature: logs.subarray(HINT_BYTES),
  });

  const [, size = "", root = ""] = text.split("\n");
  const reached = rootFrom(body, proof, BigInt(size));
  if (!reached || !equalBytes(reached, fromBase64(root))) throw new Error("its path does not lead to its checkpoint");

  if (promise === undefined) return;
  const base64 = btoa(Array.from(body, (byte) => String.fromCharCode(byte)).join(""));
  const dated = `{"body":"${base64}","integratedTime":${promise.time},"logID":"${bytesToHex(log.id)}","logIndex":${entry.index}}`;
  await assertSigned("its time", { key: log.key, data: toUtf8(dated), signature: promise.signature });
}

async function assertSigned(what: string, signed: Omit<SignedMessage, "hash">): Promise<void> {
  const isValid = await verifySignature({ ...signed, hash: "sha256" });
  if (isValid === undefined) throw new UnsupportedAlgorithm(`this browser cannot check the signature over ${what}`);
  if (!isValid) throw new Error(`the signature over ${what} is wrong`);
}

/** The Merkle root that an inclusion proof leads to. `undefined` if the path's length is wrong for this leaf and tree. */
function rootFrom(leaf: Uint8Array, { index, path }: RekorEntry["proof"], size: bigint): Uint8Array | undefined {
  if (index < 0n || index >= size) return undefined;
  const siblings = [...path];
  let node = sha256(concatBytes([Uint8Array.of(0), leaf]));
  for (let at = index, last = size - 1n; last > 0n; at /= 2n, last /= 2n) {
    const isLeft = at % 2n === 0n;
    if (isLeft && at === last) continue;
    const sibling = siblings.shift();
    if (sibling === undefined) return undefined;
    node = sha256(concatBytes([Uint8Array.of(1), ...(isLeft ? [node, sibling] : [sibling, node])]));
  }
  return siblings.length === 0 ? node : undefined;
}
