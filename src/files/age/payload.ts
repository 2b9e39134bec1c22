// The payload of an age file: a nonce, then chunks of 64 KiB, each with its own tag. The last chunk is marked as such.
import { randomBytes } from "node:crypto";
import { ReadError } from "../reader.js";
import { FILE_KEY_BYTES } from "./header.js";
import { decryptChunk, deriveKey, encryptChunk, TAG_BYTES } from "./primitives.js";

export const NONCE_BYTES = 16;
const CHUNK_BYTES = 2 ** 16;

/** Encrypts one payload, under a new file key. */
export class PayloadEncrypter {
  readonly #random = randomBytes(FILE_KEY_BYTES + NONCE_BYTES);
  readonly fileKey = this.#random.subarray(0, FILE_KEY_BYTES);
  readonly nonce = this.#random.subarray(FILE_KEY_BYTES);
  readonly #key = deriveKey(this.fileKey, this.nonce, "payload");
  readonly #chunks = new Chunks(CHUNK_BYTES);

  /** The next bytes of the payload. */
  encrypt(piece: Uint8Array, isLast: boolean): Buffer {
    const output: Uint8Array[] = this.#chunks.count === 0 ? [this.nonce] : [];
    for (const { nonce, bytes } of this.#chunks.cut(piece, isLast))
      output.push(...encryptChunk(this.#key, nonce, bytes));
    return Buffer.concat(this.#chunks.count === 0 ? [] : output);
  }
}

/** Yields each chunk once its tag has been checked. Throws if the file `name` was altered, cut short or added to. */
export async function* decryptPayload(
  fileKey: Uint8Array,
  pieces: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  name: string,
): AsyncIterable<Uint8Array> {
  const chunks = new Chunks(CHUNK_BYTES + TAG_BYTES);
  let start = Buffer.alloc(0);
  let key: Buffer | undefined;
  function* decrypt(piece: Uint8Array, isLast: boolean): Iterable<Uint8Array> {
    for (const { nonce, bytes } of chunks.cut(piece, isLast)) {
      key ??= deriveKey(fileKey, start, "payload");
      const plain = decryptChunk(key, nonce, bytes);
      // Only an empty payload may end in an empty chunk.
      if (plain === undefined || (plain.length === 0 && chunks.count > 1)) {
        throw new ReadError("undecryptable", `${name} was altered or cut short, or its key is that of another run`);
      }
      yield plain;
    }
  }
  for await (const piece of pieces) {
    const wanted = NONCE_BYTES - start.length;
    start = Buffer.concat([start, piece.subarray(0, wanted)]);
    yield* decrypt(piece.subarray(wanted), false);
  }
  yield* decrypt(new Uint8Array(), true);
}

/** How many bytes a payload of this size holds. */
export function plainSizeOf(payloadBytes: number): number {
  const chunked = payloadBytes - NONCE_BYTES;
  return chunked - TAG_BYTES * Math.ceil(chunked / (CHUNK_BYTES + TAG_BYTES));
}

/** Cuts pieces of any length into chunks. It holds a full chunk back until it knows whether that is the last. */
class Chunks {
  count = 0;
  #held: Uint8Array = new Uint8Array();

  constructor(private readonly size: number) {}

  *cut(piece: Uint8Array, isLast: boolean): Iterable<{ nonce: Buffer; bytes: Uint8Array }> {
    let rest = this.#held.length === 0 ? piece : Buffer.concat([this.#held, piece]);
    for (; rest.length > this.size; rest = rest.subarray(this.size)) {
      yield { nonce: this.#nextNonce(false), bytes: rest.subarray(0, this.size) };
    }
    this.#held = rest;
    if (isLast) yield { nonce: this.#nextNonce(true), bytes: rest };
  }

  #nextNonce(isLast: boolean): Buffer {
    const nonce = Buffer.alloc(12);
    nonce.writeUIntBE(this.count++, 5, 6);
    nonce[11] = Number(isLast);
    return nonce;
  }
}
