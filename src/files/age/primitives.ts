// The two primitives of age v1 (https://c2sp.org/age) that its header and its payload share.
import { createCipheriv, createDecipheriv, createHmac } from "node:crypto";

export const TAG_BYTES = 16;
const FIRST_BLOCK = "\x01";

/** HKDF-SHA-256 for 32 bytes. Two HMACs cost less than `hkdfSync`, which makes a key object first. */
export function deriveKey(secret: Uint8Array, salt: Uint8Array, label: string): Buffer {
  const extracted = createHmac("sha256", salt).update(secret).digest();
  return createHmac("sha256", extracted)
    .update(label + FIRST_BLOCK)
    .digest();
}

/** The ciphertext and its tag. */
export function encryptChunk(key: Uint8Array, nonce: Uint8Array, plain: Uint8Array): Buffer[] {
  const cipher = createCipheriv("chacha20-poly1305", key, nonce, { authTagLength: TAG_BYTES });
  const encrypted = cipher.update(plain);
  cipher.final();
  return [encrypted, cipher.getAuthTag()];
}

/** `undefined` if the tag does not hold. */
export function decryptChunk(key: Uint8Array, nonce: Uint8Array, chunk: Uint8Array): Buffer | undefined {
  try {
    const decipher = createDecipheriv("chacha20-poly1305", key, nonce, { authTagLength: TAG_BYTES });
    const plain = decipher.setAuthTag(chunk.subarray(-TAG_BYTES)).update(chunk.subarray(0, -TAG_BYTES));
    decipher.final();
    return plain;
  } catch {
    return undefined;
  }
}
