// The one step of checking an anchor that differs between Node and a browser.
import { constants, createPublicKey, verify } from "node:crypto";

export interface SignedMessage {
  /** A SubjectPublicKeyInfo, in DER. */
  key: Uint8Array;
  /** Such as `sha256`. Ed25519 has its own. */
  hash: string;
  /** Present for RSA-PSS. */
  saltLength?: number;
  data: Uint8Array;
  /** For ECDSA, in DER. */
  signature: Uint8Array;
}

/** `undefined` where the platform does not have the algorithm. */
export async function verifySignature(signed: SignedMessage): Promise<boolean | undefined> {
  const { key, hash, saltLength, data, signature } = signed;
  try {
    const parsed = createPublicKey({ key: Buffer.from(key), format: "der", type: "spki" });
    const padding = saltLength === undefined ? undefined : constants.RSA_PKCS1_PSS_PADDING;
    return verify(parsed.asymmetricKeyType?.startsWith("ed") ? null : hash, data, { key: parsed, padding }, signature);
  } catch {
    return false;
  }
}
