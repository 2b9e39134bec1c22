import { digestHex, type SetList } from "../../format/index.js";
import { createSha256 } from "../../util/index.js";

/** Checks that a set's items lie end to end in bytes that come in pieces. */
export class SetContent {
  private index = 0;
  private taken = 0;
  private state = createSha256();
  private found: string | undefined;

  constructor(private readonly items: SetList["items"]) {}

  add(piece: Uint8Array): void {
    let at = 0;
    for (let item = this.items[this.index]; item && !this.found; item = this.items[++this.index]) {
      const part = piece.subarray(at, at + Number(item.bytes) - this.taken);
      this.state.update(part);
      at += part.length;
      this.taken += part.length;
      if (this.taken < Number(item.bytes)) return;
      if (this.state.hex() !== digestHex(item.digest)) this.found = `does not hold item ${this.index}`;
      this.state = createSha256();
      this.taken = 0;
    }
    if (at < piece.length) this.found ??= "holds more than the set's items";
  }

  /** What is wrong, once all the bytes have been added. */
  get problem(): string | undefined {
    return this.found ?? (this.index < this.items.length ? `ends before item ${this.index} does` : undefined);
  }
}
