import { type Cut, digestBytes, LIMITS } from "../../format/index.js";
import { Redactor, type RedactorOptions, type Secrets, SlidingWindow } from "../../redact/index.js";
import type { HashedContent } from "../chain/run-files.js";
import { overLimit } from "../errors.js";

/** Smaller than an HTTP body's window, since a stage's stream may stay open for long. */
const WINDOW_BYTES = 2 ** 20 + 2 ** 16;

/** Stores a stream as one of the run's files. No secret reaches the disk, even one split between two writes. */
export class ByteSink {
  readonly #window = new SlidingWindow(WINDOW_BYTES);
  readonly #redactor: Redactor;
  readonly #secrets: Secrets | undefined;
  readonly #searched: number | undefined;

  constructor(options: RedactorOptions) {
    this.#redactor = new Redactor(options, this.#window);
    this.#secrets = options.secrets;
    this.#searched = options.secrets?.generation;
  }

  write(bytes: Uint8Array): void {
    if (this.#redactor.isDiscarded) return;
    if (this.#redactor.length + bytes.length > LIMITS.bodyBytes) {
      throw overLimit(`it is larger than ${LIMITS.bodyBytes} bytes`);
    }
    this.#window.overlap = 2 * (this.#secrets?.longest ?? 0);
    this.#redactor.append(bytes);
  }

  /** Call after the last write. Moves the bytes to a spool, unless the call has room for them. */
  spoolUnless(call: { mayHold(bytes: number): boolean }): void {
    if (!call.mayHold(this.#redactor.length)) this.#redactor.moveToSpool(false);
  }

  /** `undefined` if the bytes were discarded. */
  finish(brokenOff = false): (HashedContent & { cuts: Cut[] }) | undefined {
    const { partial: _, ...content } = this.#redactor.finish(brokenOff);
    if (this.#redactor.isDiscarded) return undefined;
    const digest = "bytes" in content ? digestBytes(content.bytes) : content.digest;
    return { ...content, digest, searched: this.#searched };
  }

  discard(): void {
    this.#redactor.discard();
  }
}
