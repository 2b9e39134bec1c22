// A `hashedrekord` entry in a Rekor log, kept as a Sigstore bundle.
import { createPublicKey, hash, type KeyObject, sign } from "node:crypto";
import { bundleToJSON, type TransparencyLogEntry as Entry, toMessageSignatureBundle } from "@sigstore/bundle";
import { TransparencyLogEntry } from "@sigstore/protobuf-specs";
import { rawDigest } from "../../format/index.js";
import { fromUtf8, toUtf8 } from "../../util/index.js";
import { logKey, MAX_PROOF_BYTES, METHODS } from "../../verify/index.js";
import { AnchorError } from "../errors.js";
import { callService } from "./http.js";
import { publicAddress, type Service, urlUnder } from "./service.js";
import { requestToken } from "./tsa.js";

interface Signed {
  digest: Buffer;
  signature: Buffer;
  key: KeyObject;
}

/** With `tsa`, the log speaks version 2, which signs no time: the authority dates the signature instead. */
export function rekorService(url: URL, timeout: number, tsa?: URL): Service {
  const name = publicAddress(url);
  return {
    method: METHODS.rekor,
    name,
    issued: ({ source }) => source.log === name,
    async submit(head) {
      const subject = rawDigest(head);
      const privateKey = logKey(subject);
      const key = createPublicKey(privateKey);
      const signed = { digest: hash("sha256", subject, "buffer"), signature: sign("sha256", subject, privateKey), key };
      const bundle = toMessageSignatureBundle({ ...signed, keyHint: hash("sha256", der(key), "base64") });
      // The token comes first: an entry cannot be taken back, and without a time it is of little use.
      if (tsa) {
        const signedTimestamp = Buffer.from(await requestToken(tsa, signed.signature, timeout));
        bundle.verificationMaterial.timestampVerificationData = { rfc3161Timestamps: [{ signedTimestamp }] };
      }
      const api = tsa ? V2 : V1;
      const headers = { "content-type": "application/json", accept: "application/json" };
      const body = JSON.stringify(api.request(signed));
      const reply = await callService({
        url: urlUnder(url, api.path),
        headers,
        body,
        maxBytes: MAX_PROOF_BYTES,
        timeout,
      });
      bundle.verificationMaterial.tlogEntries = [readEntry(api, reply)];
      const proof = toUtf8(JSON.stringify(bundleToJSON(bundle)));
      return { proof, source: { log: name, public_key: pem(key) }, asserted_time: null };
    },
  };
}

const der = (key: KeyObject): Buffer => key.export({ type: "spki", format: "der" });
const pem = (key: KeyObject): string => String(key.export({ type: "spki", format: "pem" }));
const hexToBase64 = (hex: string): string => Buffer.from(hex, "hex").toString("base64");

interface Api {
  path: string;
  request(signed: Signed): object;
  /** The reply as the JSON of a `TransparencyLogEntry`. */
  entry(reply: object): object;
}

interface V1Entry {
  body: string;
  integratedTime: number;
  logID: string;
  logIndex: number;
  verification: {
    signedEntryTimestamp: string;
    inclusionProof: { logIndex: number; treeSize: number; rootHash: string; hashes: string[]; checkpoint: string };
  };
}

const V1: Api = {
  path: "api/v1/log/entries",
  request: ({ digest, signature, key }) => ({
    apiVersion: "0.0.1",
    kind: "hashedrekord",
    spec: {
      data: { hash: { algorithm: "sha256", value: digest.toString("hex") } },
      signature: { content: signature.toString("base64"), publicKey: { content: btoa(pem(key)) } },
    },
  }),
  entry(reply) {
    const { body, integratedTime, logID, logIndex, verification }: V1Entry = Object.values(reply)[0];
    const proof = verification.inclusionProof;
    return {
      logIndex,
      logId: { keyId: hexToBase64(logID) },
      kindVersion: { kind: "hashedrekord", version: "0.0.1" },
      integratedTime,
      inclusionPromise: { signedEntryTimestamp: verification.signedEntryTimestamp },
      inclusionProof: {
        ...proof,
        rootHash: hexToBase64(proof.rootHash),
        hashes: proof.hashes.map(hexToBase64),
        checkpoint: { envelope: proof.checkpoint },
      },
      canonicalizedBody: body,
    };
  },
};

const V2: Api = {
  path: "api/v2/log/entries",
  request: ({ digest, signature, key }) => ({
    hashedRekordRequestV002: {
      digest: digest.toString("base64"),
      signature: {
        content: signature.toString("base64"),
        verifier: { publicKey: { rawBytes: der(key).toString("base64") }, keyDetails: "PKIX_ECDSA_P256_SHA_256" },
      },
    },
  }),
  entry: (reply) => reply,
};

/** Missing members are caught later, when the whole bundle is checked. */
function readEntry(api: Api, reply: Uint8Array): Entry {
  try {
    return TransparencyLogEntry.fromJSON(api.entry(JSON.parse(fromUtf8(reply)))) as Entry;
  } catch (cause) {
    throw new AnchorError("service-failed", "its answer is no Rekor entry with an inclusion proof", { cause });
  }
}
