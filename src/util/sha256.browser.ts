import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Sha256 } from "./sha256.js";

export function sha256Hex(data: Uint8Array | string): string {
  return bytesToHex(sha256(typeof data === "string" ? utf8ToBytes(data) : data));
}

export function createSha256(): Sha256 {
  const state = sha256.create();
  return { update: (bytes) => state.update(bytes), hex: () => bytesToHex(state.digest()) };
}
