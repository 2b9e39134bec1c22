// Compresses a closed tar. Node's modules are loaded on use, to keep them out of the recorder's import time.
import { createReadStream } from "node:fs";
import { leastCompressedBytes } from "./expansion.js";

const QUALITY = 2;
/** An agent sends its history again each turn, and only a large window finds the repeats. */
const WINDOW_BITS = 24;
/** The header of a meta-block that holds 256 bytes of metadata, which every decoder skips (RFC 7932, section 9.2). */
const PADDING_HEADER = [0xd6, 0x3f];
const PADDING_BYTES = PADDING_HEADER.length + 256;
const LAST_EMPTY_BLOCK = 0x03;

/** For a small tar, since setting up streams would cost more than the compression does. */
export function compressWhole(tar: Buffer): Promise<Buffer> {
  const { brotliCompress } = process.getBuiltinModule("node:zlib");
  const options = { params: brotliParams(tar.length), chunkSize: Math.min(tar.length, 2 ** 17) };
  return new Promise((resolve, reject) =>
    brotliCompress(tar, options, (error, result) => (error ? reject(error) : resolve(result))),
  );
}

export function compressNow(tar: Buffer): Buffer {
  return process.getBuiltinModule("node:zlib").brotliCompressSync(tar, { params: brotliParams(tar.length) });
}

/** For a tar of any size, in flat memory. One that shrinks so far that a reader would refuse it as a bomb is padded. */
export async function* compressInPieces(file: string, size: number): AsyncIterable<Uint8Array> {
  const { constants, createBrotliCompress } = process.getBuiltinModule("node:zlib");
  // A flush in place of the stream's end leaves it open, at the edge of a byte.
  const options = { params: brotliParams(size), chunkSize: 2 ** 18, finishFlush: constants.BROTLI_OPERATION_FLUSH };
  const tar = createReadStream(file, { highWaterMark: 2 ** 20 });
  let lacking = leastCompressedBytes(size);
  // An error of the file destroys the encoder, and so ends the loop.
  for await (const piece of process
    .getBuiltinModule("node:stream")
    .pipeline(tar, createBrotliCompress(options), () => {})) {
    lacking -= piece.length;
    yield piece;
  }
  const padding = new Uint8Array(PADDING_BYTES);
  padding.set(PADDING_HEADER);
  for (; lacking > 0; lacking -= PADDING_BYTES) yield padding;
  yield Uint8Array.of(LAST_EMPTY_BLOCK);
}

function brotliParams(size: number): Record<number, number> {
  const { constants } = process.getBuiltinModule("node:zlib");
  return {
    [constants.BROTLI_PARAM_QUALITY]: QUALITY,
    [constants.BROTLI_PARAM_LGWIN]: Math.min(Math.ceil(Math.log2(size)) + 1, WINDOW_BITS),
  };
}
