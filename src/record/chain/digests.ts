// Hashes a run's values and bodies. Where bytes begin as recent ones did, it goes on from SHA-256's saved state.
import { createHash, type Hash } from "node:crypto";
import { digestBytes } from "../../format/index.js";
import { RecentBytes } from "../../redact/index.js";

/** Fewer bytes are hashed sooner than a state is copied. */
const LEAST_BYTES = 16 * 2 ** 10;

export class RunDigests {
  /** A note is the state after the first `length` bytes. */
  readonly #recent = new RecentBytes<{ state: Hash; length: number } | undefined>();

  /** `bytes` must never change afterwards. */
  of(bytes: Uint8Array): string {
    if (bytes.length < LEAST_BYTES) return digestBytes(bytes);
    const { shared = 0, note } = this.#recent.take(bytes) ?? {};
    if (shared < LEAST_BYTES / 2) {
      this.#recent.add(bytes, undefined);
      return digestBytes(bytes);
    }
    const { state, length } = note && note.length <= shared ? note : { state: createHash("sha256"), length: 0 };
    // What the last two turns shared, the next will too. The rest may change, as a list of tools after the messages does.
    this.#recent.add(bytes, { state: state.update(bytes.subarray(length, shared)), length: shared });
    return `sha256:${state.copy().update(bytes.subarray(shared)).digest("hex")}`;
  }

  clear(): void {
    this.#recent.clear();
  }
}
