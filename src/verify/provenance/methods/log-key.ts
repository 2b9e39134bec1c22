import { createECDH, createHash, createPrivateKey, type KeyObject } from "node:crypto";

/**
 * Rekor takes only signed entries, so each subject has a P-256 key that anyone can derive. It shows no authorship.
 * It may not be chosen freely: a v2 log's time is a token over the signature, and for any old ECDSA signature one
 * can compute a key under which it signs a new subject.
 */
export function logKey(subject: Uint8Array): KeyObject {
  const secret = createHash("sha256").update("stagewire-rekor:").update(subject).digest();
  const curve = createECDH("prime256v1");
  curve.setPrivateKey(secret);
  const point = curve.getPublicKey();
  const [d, x, y] = [secret, point.subarray(1, 33), point.subarray(33)].map((part) => part.toString("base64url"));
  return createPrivateKey({ format: "jwk", key: { kty: "EC", crv: "P-256", d, x, y } });
}
