// Parses an RFC 3161 response. Its signature and certificates are checked in rfc3161.ts.
import { type Constructed, fromBER, ObjectIdentifier, type OctetString, type Sequence } from "asn1js";
import { type GeneralName, SignedData, type SignerInfo, TimeStampResp, TSTInfo } from "pkijs";
import { HASHES, type HashName } from "./algorithms.js";
import { type Certificate, parseCertificate } from "./certificates.js";

const SIGNED_DATA = "1.2.840.113549.1.7.2";
const TST_INFO = "1.2.840.113549.1.9.16.1.4";
const CONTENT_TYPE = "1.2.840.113549.1.9.3";
const MESSAGE_DIGEST = "1.2.840.113549.1.9.4";
const SIGNING_CERTIFICATE = "1.2.840.113549.1.9.16.2.12";
const SIGNING_CERTIFICATE_V2 = "1.2.840.113549.1.9.16.2.47";
const MAX_CERTIFICATES = 16;

/** `algorithm` is undefined for one that is unknown or broken. */
export interface TokenHash {
  algorithm: HashName | undefined;
  value: Uint8Array;
}

export interface TimeStampToken {
  imprint: TokenHash;
  /** This and `accuracy` are in milliseconds. */
  time: number;
  accuracy: number;
  nonce?: bigint;
  /** The name that the token gives its authority, if any. */
  authority?: GeneralName;
  /** The TSTInfo's bytes, and what the signed attributes say of them and of the signer's certificate. */
  content: Uint8Array;
  contentHash: TokenHash;
  signerHash: TokenHash;
  signerInfo: SignerInfo;
  certificates: Certificate[];
}

export function parseToken(response: Uint8Array): TimeStampToken {
  const { offset, result } = fromBER(response);
  if (offset !== response.length) throw new Error("it is not DER");
  const { status, timeStampToken } = new TimeStampResp({ schema: result });
  if (status.status > 1) {
    const reasons = status.statusStrings?.map((text) => text.getValue()).join(" ");
    throw new Error(`the authority refused, with status ${status.status}${reasons ? `: ${reasons}` : ""}`);
  }
  if (timeStampToken?.contentType !== SIGNED_DATA) throw new Error("it holds no token");
  const { encapContentInfo, signerInfos } = new SignedData({ schema: timeStampToken.content });
  const [signerInfo] = signerInfos;
  if (signerInfo === undefined || signerInfos.length > 1) throw new Error("it must have one signer");
  const signedType = attribute<ObjectIdentifier>(signerInfo, CONTENT_TYPE)?.getValue();
  if (encapContentInfo.eContentType !== TST_INFO || signedType !== TST_INFO || !encapContentInfo.eContent) {
    throw new Error("what it signs is not a time-stamp");
  }
  const content = new Uint8Array(encapContentInfo.eContent.getValue());
  const { version, messageImprint, genTime, accuracy, nonce, tsa } = TSTInfo.fromBER(content);
  if (version !== 1) throw new Error(`it has the version ${version}, and RFC 3161 knows only 1`);
  const time = genTime.getTime();
  const slack = (accuracy?.seconds ?? 0) * 1000 + (accuracy?.millis ?? 0) + Math.ceil((accuracy?.micros ?? 0) / 1000);
  if (slack < 0 || Number.isNaN(new Date(time + slack).getTime())) throw new Error("its time is no date");
  return {
    imprint: hashOf(messageImprint.hashAlgorithm.algorithmId, messageImprint.hashedMessage),
    time,
    accuracy: slack,
    nonce: nonce?.toBigInt(),
    authority: tsa,
    content,
    contentHash: hashOf(signerInfo.digestAlgorithm.algorithmId, attribute(signerInfo, MESSAGE_DIGEST)),
    signerHash: signerHashOf(signerInfo),
    signerInfo,
    certificates: certificatesOf(timeStampToken.content),
  };
}

function attribute<T>({ signedAttrs }: SignerInfo, type: string): T | undefined {
  return signedAttrs?.attributes.find((attribute) => attribute.type === type)?.values[0];
}

function hashOf(algorithm: string, value: OctetString | undefined): TokenHash {
  if (value === undefined) throw new Error("a digest is missing from it");
  return { algorithm: HASHES[algorithm], value: value.valueBlock.valueHexView };
}

/** RFC 5816: the first ESSCertID names the signer, by SHA-1 in version 1 and by default SHA-256 in version 2. */
function signerHashOf(signerInfo: SignerInfo): TokenHash {
  const parts = (node: unknown): unknown[] => (node as Sequence | undefined)?.valueBlock.value ?? [];
  const second = attribute(signerInfo, SIGNING_CERTIFICATE_V2);
  const [first, next] = parts(parts(parts(second ?? attribute(signerInfo, SIGNING_CERTIFICATE))[0])[0]);
  if (first === undefined) throw new Error("it does not name its signer's certificate");
  const [algorithm] = parts(first);
  if (algorithm instanceof ObjectIdentifier) return hashOf(algorithm.getValue(), next as OctetString);
  return { algorithm: second ? "sha256" : "sha1", value: (first as OctetString).valueBlock.valueHexView };
}

/** Keeps each certificate's original bytes: the signer is named by their hash, which re-encoding could change. */
function certificatesOf(signedData: Sequence): Certificate[] {
  const tagged = signedData.valueBlock.value.find(({ idBlock }) => idBlock.tagClass === 3 && idBlock.tagNumber === 0);
  const choices = (tagged as Constructed | undefined)?.valueBlock.value ?? [];
  if (choices.length > MAX_CERTIFICATES) throw new Error(`it holds more than ${MAX_CERTIFICATES} certificates`);
  return choices
    .filter(({ idBlock }) => idBlock.tagClass === 1)
    .map((certificate) => parseCertificate(certificate.valueBeforeDecodeView));
}
