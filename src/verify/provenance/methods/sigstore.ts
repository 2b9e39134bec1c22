// Parses a Sigstore trusted root and a bundle. Sigstore's own parsers run only in Node, and this runs in a browser too.
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { equalBytes, fromBase64, fromUtf8 } from "../../../util/index.js";
import { rootFileJson, rootParser } from "../roots.js";
import { type Certificate, parseCertificate } from "./certificates.js";

// biome-ignore lint/suspicious/noExplicitAny: a member that is missing or of another type throws where it is used
type Untyped = any;

interface ValidityPeriod {
  start: number;
  end: number;
}

export interface RekorLog {
  id: Uint8Array;
  url: string;
  key: Uint8Array;
  validFor: ValidityPeriod;
}

export interface SigstoreRoot {
  json: unknown;
  logs: RekorLog[];
  authorities: { certificates: Certificate[]; validFor: ValidityPeriod }[];
}

export const sigstoreRoots = rootParser("a Sigstore trusted root", (file): SigstoreRoot[] => {
  const json: Untyped = rootFileJson(file) ?? {};
  const { tlogs = [], ctlogs = [], timestampAuthorities = [], certificateAuthorities = [] } = json;
  if (tlogs.length === 0) throw new Error('it lists no log under "tlogs"');
  for (const { publicKey } of ctlogs) windowOf(publicKey);
  certificateAuthorities.forEach(windowOf);
  const logs = tlogs.map(({ logId, baseUrl, publicKey }: Untyped) => ({
    validFor: windowOf(publicKey),
    id: bytesOf(logId?.keyId),
    url: String(baseUrl),
    key: bytesOf(publicKey.rawBytes),
  }));
  const authorities = timestampAuthorities.map((authority: Untyped) => ({
    validFor: windowOf(authority),
    certificates: authority.certChain.certificates.map(({ rawBytes }: Untyped) => parseCertificate(bytesOf(rawBytes))),
  }));
  return [{ json, logs, authorities }];
});

function windowOf(holder: Untyped): ValidityPeriod {
  const { start, end } = holder?.validFor ?? {};
  if (!start) throw new Error('each log and authority needs a "validFor" with a "start"');
  return { start: Date.parse(start), end: end ? Date.parse(end) : Infinity };
}

export function isWithinWindow({ start, end }: ValidityPeriod, time: number): boolean {
  return start <= time && time <= end;
}

/** A bundle with one `hashedrekord` entry. */
export interface RekorEntry {
  json: unknown;
  /** The digest of what was signed, in hex. */
  digest: string;
  signature: Uint8Array;
  /** Absent where the bundle's signer is a certificate. */
  key?: Uint8Array;
  tokens: Uint8Array[];
  logId: Uint8Array;
  index: bigint;
  /** The entry's canonical bytes, which are the leaf in the log's tree. */
  body: Uint8Array;
  /** A v1 log's time in seconds, and its signature over that and the entry. */
  promise?: { time: bigint; signature: Uint8Array };
  /** `index` counts within one tree, of which a log may have several. */
  proof: { index: bigint; path: Uint8Array[]; checkpoint: string };
}

export function parseBundle(bytes: Uint8Array): RekorEntry {
  const json: Untyped = JSON.parse(fromUtf8(bytes));
  if (!/^application\/vnd\.dev\.sigstore\.bundle/.test(json?.mediaType))
    throw new Error("it has no bundle's media type");
  const { messageSignature, verificationMaterial: material } = json;
  const [entry, ...others] = material?.tlogEntries ?? [];
  if (!messageSignature || !entry?.inclusionProof || others.length > 0) {
    throw new Error("it must hold a message's signature and one log entry with an inclusion proof");
  }
  const { inclusionProof, inclusionPromise } = entry;
  const checkpoint = String(inclusionProof.checkpoint?.envelope);
  // Sigstore's library takes a checkpoint signer's name as a regular expression.
  if (/\u2014 \S*[^\s\w.:/-]/.test(checkpoint))
    throw new Error("a signer of its checkpoint has a name that is no host's");
  const body = bytesOf(entry.canonicalizedBody);
  const { digest, signature, key } = parseBody(body, material.publicKey !== undefined);
  const stated = messageSignature.messageDigest;
  if (!equalBytes(bytesOf(stated?.digest), digest) || !equalBytes(bytesOf(messageSignature.signature), signature)) {
    throw new Error("its log entry is of another signature");
  }
  const tokens = material.timestampVerificationData?.rfc3161Timestamps ?? [];
  return {
    ...{ json, signature, key, body },
    digest: bytesToHex(digest),
    tokens: tokens.map(({ signedTimestamp }: Untyped) => bytesOf(signedTimestamp)),
    logId: bytesOf(entry.logId?.keyId),
    // Protobuf's JSON leaves out a zero.
    index: BigInt(entry.logIndex ?? 0),
    promise: inclusionPromise
      ? { time: BigInt(entry.integratedTime ?? 0), signature: bytesOf(inclusionPromise.signedEntryTimestamp) }
      : undefined,
    proof: {
      index: BigInt(inclusionProof.logIndex ?? 0),
      path: (inclusionProof.hashes ?? []).map(bytesOf),
      checkpoint,
    },
  };
}

/** Reads either version of `hashedrekord`. */
function parseBody(body: Uint8Array, hasKey: boolean): { digest: Uint8Array; signature: Uint8Array; key?: Uint8Array } {
  const { kind, spec } = JSON.parse(fromUtf8(body));
  if (kind !== "hashedrekord") throw new Error("its log entry is no hashedrekord");
  const v2 = spec?.hashedRekordV002;
  const { data, signature } = v2 ?? spec;
  const key = (): string =>
    v2 ? signature.verifier.publicKey.rawBytes : atob(signature.publicKey.content).replace(/-----[^-]+-----/g, "");
  return {
    digest: v2 ? bytesOf(data.digest) : hexToBytes(data.hash.value),
    signature: bytesOf(signature.content),
    key: hasKey ? bytesOf(key()) : undefined,
  };
}

/** Protobuf's JSON allows both alphabets of base64. */
function bytesOf(base64: unknown): Uint8Array {
  if (typeof base64 !== "string") throw new Error("a key, a digest or a signature is missing from it");
  return fromBase64(base64.replaceAll("-", "+").replaceAll("_", "/"));
}
