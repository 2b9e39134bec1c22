// A Rekor log of either version, with a real RFC 6962 tree.
import { createPublicKey, generateKeyPairSync, hash, randomBytes, sign } from "node:crypto";
import type { Handler } from "./serve.js";
import { type Certified, newKey } from "./tsa.js";

const sha256 = (...parts: Uint8Array[]) => hash("sha256", Buffer.concat(parts), "buffer");
const split = (count: number) => 2 ** Math.ceil(Math.log2(count) - 1);
const base64 = (bytes: Buffer) => bytes.toString("base64");
const hex = (bytes: Buffer) => bytes.toString("hex");

function rootOf(leaves: Buffer[]): Buffer {
  if (leaves.length === 1) return leaves[0]!;
  const at = split(leaves.length);
  return sha256(Uint8Array.of(1), rootOf(leaves.slice(0, at)), rootOf(leaves.slice(at)));
}

function pathOf(index: number, leaves: Buffer[]): Buffer[] {
  if (leaves.length === 1) return [];
  const at = split(leaves.length);
  const [left, right] = [leaves.slice(0, at), leaves.slice(at)];
  return index < at ? [...pathOf(index, left), rootOf(right)] : [...pathOf(index - at, right), rootOf(left)];
}

export function rekorLog(version: 1 | 2 = 1) {
  const origin = "rekor.test";
  const { publicKey, privateKey } = version === 1 ? newKey() : generateKeyPairSync("ed25519");
  const spki = publicKey.export({ type: "spki", format: "der" });
  const id = version === 1 ? sha256(spki) : sha256(Buffer.from(`${origin}\n\x01`), spki.subarray(-32));
  const signed = (text: string) => sign(version === 1 ? "sha256" : null, Buffer.from(text), privateKey);
  const leaves = Array.from({ length: 5 }, () => randomBytes(32) as Buffer);

  function append(entry: object) {
    const body = Buffer.from(JSON.stringify(entry));
    const logIndex = leaves.push(sha256(Uint8Array.of(0), body)) - 1;
    leaves.push(randomBytes(32));
    const root = rootOf(leaves);
    const note = `${origin}${version === 1 ? " - 1" : ""}\n${leaves.length}\n${base64(root)}\n`;
    const checkpoint = `${note}\n— ${origin} ${base64(Buffer.concat([id.subarray(0, 4), signed(note)]))}\n`;
    return { body: base64(body), logIndex, treeSize: leaves.length, root, path: pathOf(logIndex, leaves), checkpoint };
  }

  function v1(request: any) {
    createPublicKey(atob(request.spec.signature.publicKey.content));
    const { body, logIndex, treeSize, root, path, checkpoint } = append(request);
    // A real log's global index differs from the index in its shard.
    const entry = { body, integratedTime: Math.floor(log.now() / 1000), logID: hex(id), logIndex: logIndex + 100 };
    const inclusionProof = { logIndex, treeSize, rootHash: hex(root), hashes: path.map(hex), checkpoint };
    const signedEntryTimestamp = base64(signed(JSON.stringify(entry)));
    return { [hex(leaves[logIndex]!)]: { ...entry, verification: { inclusionProof, signedEntryTimestamp } } };
  }

  function v2({ hashedRekordRequestV002: { digest, signature } }: any) {
    const { keyDetails, publicKey } = signature.verifier;
    const hashedRekordV002 = {
      data: { algorithm: "SHA2_256", digest },
      signature: { content: signature.content, verifier: { keyDetails, publicKey } },
    };
    const entry = append({ apiVersion: "0.0.2", kind: "hashedrekord", spec: { hashedRekordV002 } });
    return {
      logIndex: String(entry.logIndex),
      logId: { keyId: base64(id) },
      kindVersion: { kind: "hashedrekord", version: "0.0.2" },
      integratedTime: "0",
      inclusionPromise: null,
      inclusionProof: {
        logIndex: String(entry.logIndex),
        rootHash: base64(entry.root),
        treeSize: String(entry.treeSize),
        hashes: entry.path.map(base64),
        checkpoint: { envelope: entry.checkpoint },
      },
      canonicalizedBody: entry.body,
    };
  }

  const handler: Handler = (body, { url }) => {
    if (url !== `/api/v${version}/log/entries`) return { status: 404 };
    return { status: 201, body: JSON.stringify((version === 1 ? v1 : v2)(JSON.parse(body.toString()))) };
  };

  /** The text of a `trusted_root.json`, with an authority's chain from its signer up if one is given. */
  function trustedRoot(chain: Certified[] = [], validFor: object = { start: "2020-01-01T00:00:00Z" }) {
    const keyDetails = version === 1 ? "PKIX_ECDSA_P256_SHA_256" : "PKIX_ED25519";
    const key = { rawBytes: base64(spki), keyDetails, validFor };
    const certChain = { certificates: chain.map(({ der }) => ({ rawBytes: base64(der) })) };
    return JSON.stringify({
      mediaType: "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
      tlogs: [
        { baseUrl: `https://${origin}`, hashAlgorithm: "SHA2_256", publicKey: key, logId: { keyId: base64(id) } },
      ],
      timestampAuthorities: chain.length > 0 ? [{ uri: "https://tsa.test", certChain, validFor }] : [],
    });
  }

  const log = { handler, trustedRoot, append: v2, now: () => Date.now() };
  return log;
}
