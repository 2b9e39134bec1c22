import { concatBytes } from "../../util/index.js";
import { readingAhead, type Seekable, seekableBytes } from "../seekable.js";
import { ScratchFile } from "./scratch.js";

/** Enough for a few headers and records. Each byte that is read is also decrypted. */
const AHEAD_BYTES = 2 ** 14;

/** Gathers bytes in memory, and moves them to a scratch file once they are more than `mostHeld`. */
export class OverflowBuffer {
  size = 0;
  readonly #held: Uint8Array[] = [];
  #scratch: ScratchFile | undefined;

  /** `name` is for messages. */
  constructor(
    private readonly name: string,
    private readonly mostHeld: number,
  ) {}

  append(piece: Uint8Array): void {
    this.size += piece.length;
    this.#held.push(piece);
    if (this.size <= this.mostHeld) return;
    this.#scratch ??= new ScratchFile(this.name);
    for (const each of this.#held.splice(0)) this.#scratch.append(each);
  }

  contents(): Seekable {
    return this.#scratch ? readingAhead(this.#scratch, AHEAD_BYTES) : seekableBytes(concatBytes(this.#held));
  }

  discard(): void {
    this.#scratch?.discard();
  }
}
