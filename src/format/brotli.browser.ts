// The twin of brotli.ts.
// @ts-expect-error The package exports only a form whose output has no bound, so its parts are taken by path.
import BitReader from "../../../node_modules/brotli/dec/bit_reader.js";
// @ts-expect-error As above.
import { BrotliDecompress } from "../../../node_modules/brotli/dec/decode.js";
// @ts-expect-error As above.
import { BrotliInput } from "../../../node_modules/brotli/dec/streams.js";
import { concatBytes } from "../util/index.js";

interface BitPosition {
  bit_pos_: number;
  bit_end_pos_: number;
  input_: { reader?: BitPosition };
}

// The decoder does not say where it stopped, so its bit reader is made to leave itself with the input.
const reset: (this: BitPosition) => boolean = BitReader.prototype.reset;
BitReader.prototype.reset = function (this: BitPosition): boolean {
  this.input_.reader = this;
  return reset.call(this);
};

export async function unbrotli(
  compressed: Uint8Array,
  maxBytes: number,
): Promise<{ bytes: Uint8Array; hasTrailingData: boolean } | undefined> {
  const input: { pos: number; reader: BitPosition } = new BrotliInput(compressed);
  const chunks: Uint8Array[] = [];
  let length = 0;
  function write(ring: Uint8Array, count: number): void {
    length += count;
    if (length > maxBytes) throw new RangeError("past the limit");
    chunks.push(ring.slice(0, count));
  }
  try {
    BrotliDecompress(input, { buffer: { length: Infinity }, write });
  } catch (error) {
    if (length > maxBytes) return undefined;
    throw error;
  }
  // Past the input's end the decoder reads zeros, and its unsigned count wraps.
  const bitsLeft = (compressed.length - input.pos) * 8 + (input.reader.bit_end_pos_ | 0) - input.reader.bit_pos_;
  if (bitsLeft < 0) throw new Error("unexpected end of file");
  return { bytes: concatBytes(chunks), hasTrailingData: bitsLeft >= 8 };
}
