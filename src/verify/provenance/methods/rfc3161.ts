import { IssuerAndSerialNumber } from "pkijs";
import { equalBytes, messageOf, sha256Hex } from "../../../util/index.js";
import type { Anchor } from "../anchor-file.js";
import type { Roots } from "../roots.js";
import { formatInstant, parseInstant } from "../time.js";
import { DIGESTS, schemeOf } from "./algorithms.js";
import { findRoot } from "./certificate-path.js";
import { type Certificate, isForTimeStamping, isValidAt, tsaCertificates } from "./certificates.js";
import { hasName } from "./name-constraints.js";
import { verifySignature } from "./signature.js";
import { parseToken, type TimeStampToken, type TokenHash } from "./token.js";
import { type ProofVerdict, refuted, unproven } from "./verdict.js";

export { SHA256_OID } from "./algorithms.js";
export { tsaCertificates } from "./certificates.js";
export { parseToken } from "./token.js";

/** Checks an anchor's token, and that the time and the signer which its file states are the token's. */
export async function checkRfc3161(anchor: Anchor, subject: Uint8Array, roots: Roots): Promise<ProofVerdict> {
  const trusted = tsaCertificates(roots.tsaRoots);
  const verdict = await checkTimeStamp(anchor.proof, subject, () => trusted);
  if (verdict.result === "FAIL") return verdict;
  const token = parseToken(anchor.proof);
  if (Math.floor(parseInstant(anchor.asserted_time) / 1000) !== Math.floor(token.time / 1000)) {
    return refuted("anchor-invalid", `its asserted_time is not its token's time, ${formatInstant(token.time)}`);
  }
  const signer = signerOf(token, trusted);
  return signer && sha256Hex(signer.raw) !== anchor.source.tsa_certificate_sha256
    ? refuted("anchor-invalid", "its source names another certificate than the one that signed its token")
    : verdict;
}

/** Checks a whole response over `data`. Certificates are judged at the token's own time, as they expire later. */
export async function checkTimeStamp(
  response: Uint8Array,
  data: Uint8Array,
  trustedAt: (time: number) => readonly Certificate[],
): Promise<ProofVerdict> {
  try {
    const token = parseToken(response);
    return await checkToken(token, data, trustedAt(token.time));
  } catch (error) {
    return refuted("anchor-malformed", `the RFC 3161 response cannot be used: ${messageOf(error)}`);
  }
}

export function signerOf(token: TimeStampToken, trusted: readonly Certificate[] = []): Certificate | undefined {
  return [...token.certificates, ...trusted].find(({ raw }) => matches(token.signerHash, raw));
}

async function checkToken(
  token: TimeStampToken,
  data: Uint8Array,
  trusted: readonly Certificate[],
): Promise<ProofVerdict> {
  if (!token.imprint.algorithm || !token.contentHash.algorithm) {
    return unproven("anchor-unsupported", "the RFC 3161 token uses a hash other than SHA-256, SHA-384 or SHA-512");
  }
  if (!matches(token.imprint, data)) return refuted("anchor-other-head", "the RFC 3161 token stamps something else");
  if (!matches(token.contentHash, token.content)) {
    return refuted("anchor-invalid", "the RFC 3161 token's content is not what was signed");
  }
  const dated = `the RFC 3161 token of ${formatInstant(token.time)}`;
  const signer = signerOf(token, trusted);
  if (!signer) return unproven("anchor-untrusted", `${dated} lacks its signer's certificate; give it with --tsa-root`);
  const name = JSON.stringify(signer.subject);
  const isSigned = await isSignedBy(token, token.contentHash.algorithm, signer);
  if (isSigned === undefined)
    return unproven("anchor-unsupported", `this browser cannot check the kind of key of ${name}`);
  if (!isSigned) return refuted("anchor-invalid", `${name} did not sign ${dated}`);
  if (!namesSigner(token, signer)) return refuted("anchor-invalid", `${dated} names another authority than ${name}`);
  if (!isForTimeStamping(signer)) return refuted("anchor-invalid", `${name} is not certified for time-stamping`);
  if (!isValidAt(signer, token.time)) return refuted("anchor-invalid", `${name} was not valid when it signed ${dated}`);
  const root = await findRoot(signer, token.certificates, trusted, token.time);
  if (!root) return unproven("anchor-untrusted", `${dated} is by ${name}, which leads to no root given (--tsa-root)`);
  const witness = `the time-stamp authority ${name} (revocation not checked)`;
  return { result: "PASS", existedBy: token.time + token.accuracy, witness };
}

/** RFC 3161 §2.4.2 and RFC 5652 §5.3: the token may name its signer in two more places, and both must agree. */
function namesSigner({ authority, signerInfo: { sid } }: TimeStampToken, signer: Certificate): boolean {
  const { issuer, serialNumber } = signer.fields;
  const isOther =
    sid instanceof IssuerAndSerialNumber && !(sid.issuer.isEqual(issuer) && sid.serialNumber.isEqual(serialNumber));
  return !isOther && (authority === undefined || hasName(signer, authority));
}

function matches({ algorithm, value }: TokenHash, data: Uint8Array): boolean {
  return algorithm !== undefined && equalBytes(DIGESTS[algorithm](data), value);
}

function isSignedBy({ signerInfo }: TimeStampToken, hash: string, { key }: Certificate): Promise<boolean | undefined> {
  const { saltLength } = schemeOf(signerInfo.signatureAlgorithm);
  const data = new Uint8Array(signerInfo.signedAttrs?.encodedValue ?? []);
  return verifySignature({ key, hash, saltLength, data, signature: signerInfo.signature.valueBlock.valueHexView });
}
