import { hexToBytes } from "@noble/hashes/utils.js";
import { fromBER, type Integer, ObjectIdentifier, type Sequence } from "asn1js";
import { PublicKeyInfo } from "pkijs";

const RSA = "1.2.840.113549.1.1.1";
const ED25519 = "1.3.101.112";
/** By OID: the curve's name, and the length of a coordinate in bytes. */
const CURVES: Record<string, [name: string, width: number]> = {
  "1.2.840.10045.3.1.7": ["P-256", 32],
  "1.3.132.0.34": ["P-384", 48],
  "1.3.132.0.35": ["P-521", 66],
};

export const verifySignature: typeof import("./signature.js").verifySignature = async (signed) => {
  const { key, saltLength, data, signature } = signed;
  const hash = signed.hash.replace("sha", "SHA-");
  async function check(algorithm: { name: string; namedCurve?: string }, bytes: Uint8Array): Promise<boolean> {
    const parameters = { ...algorithm, hash, saltLength };
    const imported = await crypto.subtle.importKey("spki", new Uint8Array(key), parameters, false, ["verify"]);
    return crypto.subtle.verify(parameters, imported, new Uint8Array(bytes), new Uint8Array(data));
  }
  if (crypto.subtle === undefined) return undefined;
  try {
    const { algorithmId, algorithmParams } = PublicKeyInfo.fromBER(new Uint8Array(key)).algorithm;
    if (algorithmId === ED25519) return await check({ name: "Ed25519" }, signature);
    if (algorithmId === RSA)
      return await check({ name: saltLength === undefined ? "RSASSA-PKCS1-v1_5" : "RSA-PSS" }, signature);
    const curve = algorithmParams instanceof ObjectIdentifier ? CURVES[algorithmParams.getValue()] : undefined;
    return curve && (await check({ name: "ECDSA", namedCurve: curve[0] }, toP1363(signature, curve[1])));
  } catch (error) {
    return (error as Error).name === "NotSupportedError" ? undefined : false;
  }
};

/** Converts an ECDSA signature from DER to IEEE P1363, which WebCrypto takes: r and s at a fixed width. */
function toP1363(der: Uint8Array, width: number): Uint8Array {
  const { offset, result } = fromBER(der);
  if (offset !== der.length) throw new Error("it is not DER");
  const numbers = (result as Sequence).valueBlock.value as Integer[];
  const hex = numbers.map((number) => number.toBigInt().toString(16));
  return hexToBytes(hex.map((digits) => digits.padStart(2 * width, "0")).join(""));
}
