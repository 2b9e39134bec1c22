// Redis's wire protocol, RESP 2 and 3: where each reply ends, and what it holds.
import { isUtf8 } from "node:buffer";
import type { RedisValue } from "../../../format/index.js";

/** A larger reply is declared and not recorded. */
export const MAX_REPLY_BYTES = 32 * 2 ** 20;
const NEWLINE = 0x0a;

/** Finds the replies in a connection's bytes. Pushed messages answer no command, and are passed over. */
export class ReplySplitter {
  /** The start of a line that the last chunk broke off. */
  #line = "";
  /** How many values the current reply still lacks, at any depth. */
  #valuesDue = 0;
  /** How many bytes of a bulk string are still to come. */
  #bytesDue = 0;
  #isPush = false;
  #pieces: Buffer[] = [];
  #length = 0;

  /**
   * The bytes of each reply that ends in `chunk`, or `undefined` for one that was not kept whole. Throws if the bytes
   * are not RESP.
   */
  split(chunk: Buffer, keeps: boolean): (Buffer | undefined)[] {
    const replies: (Buffer | undefined)[] = [];
    let [start, at] = [0, 0];
    while (at < chunk.length) {
      at = this.#bytesDue > 0 ? this.#skipBulk(chunk, at) : this.#readLine(chunk, at);
      const hasEnded = this.#valuesDue + this.#bytesDue === 0 && this.#line === "";
      if (!hasEnded && at < chunk.length) continue;
      this.#length = keeps ? this.#length + at - start : Infinity;
      if (this.#length <= MAX_REPLY_BYTES) this.#pieces.push(chunk.subarray(start, at));
      else this.#pieces = [];
      start = at;
      if (!hasEnded) break;
      if (!this.#isPush) replies.push(this.#pieces.length > 1 ? Buffer.concat(this.#pieces) : this.#pieces[0]);
      this.#pieces = [];
      this.#length = 0;
    }
    return replies;
  }

  #skipBulk(chunk: Buffer, at: number): number {
    const skipped = Math.min(this.#bytesDue, chunk.length - at);
    this.#bytesDue -= skipped;
    return at + skipped;
  }

  #readLine(chunk: Buffer, at: number): number {
    const end = chunk.indexOf(NEWLINE, at) + 1;
    const line = this.#line + chunk.toString("latin1", at, end || chunk.length);
    this.#line = end ? "" : line;
    if (!end) return chunk.length;
    const type = line.charAt(0);
    if (this.#valuesDue === 0) this.#isPush = type === ">";
    else this.#valuesDue--;
    if ("+-:_,#(".includes(type)) return end;
    const size = Number(line.slice(1));
    if (!"$=!*~>%".includes(type) || !Number.isInteger(size)) throw new Error("not RESP");
    if (size < 0) return end;
    if ("$=!".includes(type)) this.#bytesDue = size + 2;
    else this.#valuesDue += type === "%" ? 2 * size : size;
    return end;
  }
}

export function textOrBytes(bytes: Buffer): string | Buffer {
  return isUtf8(bytes) ? bytes.toString() : bytes;
}

/** Decodes one whole reply that `ReplySplitter` has found. */
export function decodeReply(bytes: Buffer): RedisValue {
  let at = 0;
  function bulk(size: number): Buffer {
    at += size + 2;
    return bytes.subarray(at - size - 2, at - 2);
  }
  const list = (length: number): RedisValue[] => Array.from({ length }, next);
  function next(): RedisValue {
    const end = bytes.indexOf(NEWLINE, at);
    const [type, text] = [bytes.toString("latin1", at, at + 1), bytes.toString("utf8", at + 1, end - 1)];
    const number = Number(text);
    at = end + 1;
    switch (type) {
      case "$":
        return number < 0 ? null : textOrBytes(bulk(number));
      case "*":
        return number < 0 ? null : list(number);
      case ":":
        return Number.isSafeInteger(number) ? number : BigInt(text);
      case "+":
        return { status: text };
      case "-":
        return { error: text };
      case "!":
        return { error: bulk(number).toString() };
      case "#":
        return text === "t";
      case ",":
        return { double: text };
      case "(":
        return { big: text };
      case "=":
        return { verbatim: textOrBytes(bulk(number)) };
      case "~":
        return { set: list(number) };
      case "%":
        return { map: list(2 * number) };
      default:
        return null;
    }
  }
  return next();
}
