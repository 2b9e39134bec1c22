import { hexToBytes } from "@noble/hashes/utils.js";
import { concatBytes, sha256Hex, toUtf8 } from "../../../util/index.js";

/**
 * Rekor takes only signed entries, so each subject has a P-256 key that anyone can derive. It shows no authorship.
 * It may not be chosen freely: a v2 log's time is a token over the signature, and for any old ECDSA signature one
 * can compute a key under which it signs a new subject.
 */
export function logSecret(subject: Uint8Array): Uint8Array {
  return hexToBytes(sha256Hex(concatBytes([toUtf8("stagewire-rekor:"), subject])));
}

/** Whether `spki` is the public key of `logSecret(subject)`. WebCrypto cannot derive it, so this signs and verifies. */
export async function isLogKey(spki: Uint8Array, subject: Uint8Array): Promise<boolean> {
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const { subtle } = crypto;
  const base64 = btoa(String.fromCharCode(...logSecret(subject)));
  const d = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  try {
    const key = await subtle.importKey("spki", new Uint8Array(spki), algorithm, true, ["verify"]);
    const { kty, crv, x, y } = await subtle.exportKey("jwk", key);
    const secret = await subtle.importKey("jwk", { kty, crv, x, y, d }, algorithm, false, ["sign"]);
    const data = new Uint8Array(subject);
    return await subtle.verify(algorithm, key, await subtle.sign(algorithm, secret, data), data);
  } catch {
    return false;
  }
}
