import { createHash, hash } from "node:crypto";

export interface Sha256 {
  update(bytes: Uint8Array): unknown;
  hex(): string;
}

/** A string is hashed as UTF-8. */
export function sha256Hex(data: Uint8Array | string): string {
  return hash("sha256", data, "hex");
}

export function createSha256(): Sha256 {
  const state = createHash("sha256");
  return { update: (bytes) => state.update(bytes), hex: () => state.digest("hex") };
}
