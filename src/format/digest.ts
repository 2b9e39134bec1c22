import { createSha256, sha256Hex } from "../util/index.js";
import { canonicalText } from "./canonical.js";
import { FormatError } from "./errors.js";

const DIGEST = /^sha256:[0-9a-f]{64}$/;

/** The digest of bytes, or of a string's UTF-8 with no normalising (R1). */
export function digestBytes(data: Uint8Array | string): string {
  return `sha256:${sha256Hex(data)}`;
}

/** The digest of bytes as they are (R1), or of any other value's canonical form (§2, R4). */
export function digest(value: unknown): string {
  return digestBytes(value instanceof Uint8Array ? value : canonicalText(value));
}

/** The digest and length of a stream of bytes, in constant memory. */
export async function digestStream(chunks: AsyncIterable<Uint8Array>): Promise<{ digest: string; bytes: number }> {
  const state = createSha256();
  let bytes = 0;
  for await (const chunk of chunks) {
    state.update(chunk);
    bytes += chunk.length;
  }
  return { digest: `sha256:${state.hex()}`, bytes };
}

export function isDigest(value: unknown): value is string {
  return typeof value === "string" && DIGEST.test(value);
}

/** Respells a typed digest as `sha256:` and lowercase hex, since people also copy from sha256sum or Get-FileHash. */
export function normalizeDigest(typed: string): string {
  return typed
    .trim()
    .toLowerCase()
    .replace(/^(sha256:)?/, "sha256:");
}

export function digestHex(value: string): string {
  return value.slice("sha256:".length);
}

/** The 32 raw bytes, which Merkle nodes and anchors are made of. */
export function rawDigest(value: string): Uint8Array {
  if (!isDigest(value)) {
    throw new FormatError(
      "bad-digest",
      `Expected "sha256:" and 64 lowercase hex digits, got ${JSON.stringify(value)}.`,
    );
  }
  const raw = new Uint8Array(32);
  const nibble = (at: number): number => (value.charCodeAt(at) & 15) + (value.charCodeAt(at) >> 6) * 9;
  for (let i = 0; i < 32; i++) raw[i] = (nibble(7 + 2 * i) << 4) | nibble(8 + 2 * i);
  return raw;
}
