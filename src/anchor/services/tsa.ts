// RFC 3161 time-stamp authorities.
import { hash, randomBytes } from "node:crypto";
import { Integer, Null, OctetString } from "asn1js";
import { AlgorithmIdentifier, MessageImprint, TimeStampReq } from "pkijs";
import { rawDigest } from "../../format/index.js";
import { sha256Hex } from "../../util/index.js";
import { formatInstant, loadRfc3161, MAX_PROOF_BYTES, METHODS } from "../../verify/index.js";
import { AnchorError } from "../errors.js";
import { callService } from "./http.js";
import { publicAddress, type Service } from "./service.js";

export function tsaService(url: URL, timeout: number): Service {
  return {
    method: METHODS.rfc3161,
    name: publicAddress(url),
    // The format has no place for an authority's address, so any token counts.
    issued: () => true,
    async submit(head) {
      const proof = await requestToken(url, rawDigest(head), timeout);
      const { parseToken, signerOf } = await loadRfc3161();
      const token = parseToken(proof);
      const signer = signerOf(token);
      if (!signer) throw new AnchorError("service-failed", "its token lacks the certificate that was asked for");
      const source = { tsa_certificate_sha256: sha256Hex(signer.raw) };
      return { proof, source, asserted_time: formatInstant(token.time) };
    },
  };
}

/** Requests a time stamp for `data`. Returns the whole response, after checking its digest and nonce. */
export async function requestToken(url: URL, data: Uint8Array, timeout: number): Promise<Uint8Array> {
  const { checkTimeStamp, parseToken, SHA256_OID } = await loadRfc3161();
  const nonce = randomBytes(8).readBigUInt64BE();
  const messageImprint = new MessageImprint({
    hashAlgorithm: new AlgorithmIdentifier({ algorithmId: SHA256_OID, algorithmParams: new Null() }),
    hashedMessage: new OctetString({ valueHex: hash("sha256", data, "buffer") }),
  });
  const request = new TimeStampReq({ version: 1, messageImprint, nonce: Integer.fromBigInt(nonce), certReq: true });
  const response = await callService({
    url,
    headers: { "content-type": "application/timestamp-query", accept: "application/timestamp-reply" },
    body: new Uint8Array(request.toSchema().toBER()),
    maxBytes: MAX_PROOF_BYTES,
    timeout,
  });
  const verdict = await checkTimeStamp(response, data, () => []);
  if (verdict.result !== "PASS" && verdict.code !== "anchor-untrusted") {
    throw new AnchorError("service-failed", verdict.detail);
  }
  if (parseToken(response).nonce !== nonce) throw new AnchorError("service-failed", "it answered another request");
  return response;
}
