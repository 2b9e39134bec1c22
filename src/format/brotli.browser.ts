// The twin of brotli.ts, and the one place where a browser reads Brotli.
import { BrotliStreamResultCode, DecompressStream, initSync } from "brotli-dec-wasm/web";
// @ts-expect-error The build turns this import into the file's bytes.
import decoderBytes from "brotli-dec-wasm/web/bg.wasm";
import { concatBytes } from "../util/index.js";

/** The decoder copies its input at each call, so it gets a slice at a time, and gives as much. */
const SLICE = 2 ** 18;

/** These first seven bits ask for a window of up to 1 GiB. The decoder allows that; RFC 7932 and Node do not. */
const LARGE_WINDOW = 0x11;

/**
 * Hands the decoded bytes to `take`, which may throw to stop. Returns how many bytes the stream took up, or `undefined`
 * if it was cut short. Throws if it is damaged.
 */
export function streamBrotli(compressed: Uint8Array, take: (chunk: Uint8Array) => void): number | undefined {
  if (((compressed[0] ?? 0) & 0x7f) === LARGE_WINDOW) throw new Error("the Brotli stream's window is too large");
  initSync({ module: decoderBytes });
  const decoder = new DecompressStream();
  try {
    for (let offset = 0; ; ) {
      const result = decoder.decompress(compressed.subarray(offset, offset + SLICE), SLICE);
      const { buf: chunk, code, input_offset: consumed } = result;
      result.free();
      take(chunk);
      offset += consumed;
      if (code === BrotliStreamResultCode.ResultSuccess) return offset;
      if (consumed === 0 && chunk.length === 0) return undefined;
    }
  } finally {
    decoder.free();
  }
}

/** Here `unbrotli` has nothing to set up. */
export function unbrotliSmall(_bytes: Uint8Array): Uint8Array | undefined {
  return undefined;
}

export async function unbrotli(
  pieces: AsyncIterable<Uint8Array>,
  take: (chunk: Uint8Array) => void,
): Promise<number | Error> {
  const compressed: Uint8Array[] = [];
  for await (const piece of pieces) compressed.push(piece);
  let isTaking = false;
  try {
    const end = streamBrotli(concatBytes(compressed), (chunk) => {
      isTaking = true;
      take(chunk);
      isTaking = false;
    });
    return end ?? new Error("unexpected end of file");
  } catch (error) {
    if (isTaking) throw error;
    return error as Error;
  }
}
