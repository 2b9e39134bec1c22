// Brotli cannot be read from the middle, so an archive is decompressed once: to memory, or to a scratch file.
import { unbrotli } from "../../format/index.js";
import { messageOf } from "../../util/index.js";
import { ReadError } from "../reader.js";
import type { Seekable } from "../seekable.js";
import { FREE_BYTES, mostTarBytes } from "./expansion.js";
import { OverflowBuffer } from "./overflow.js";
import { trailingData } from "./tar-index.js";

export interface Compressed {
  size: number;
  pieces: AsyncIterable<Uint8Array>;
}

/** The tar in the archive `name`. `damage` is the code for a stream that is not whole Brotli. */
export async function decompress(
  { size, pieces }: Compressed,
  name: string,
  damage: "unreadable" | "undecryptable" = "unreadable",
): Promise<Seekable> {
  const limit = mostTarBytes(size);
  const tar = new OverflowBuffer(name, FREE_BYTES);

  function keep(piece: Uint8Array): void {
    if (tar.size + piece.length > limit) {
      const problem = `${name} unpacks to more than ${limit} bytes, the limit for an archive of its size`;
      throw new ReadError("too-large", `${problem}. If you trust it, check it unpacked`);
    }
    tar.append(piece);
  }

  try {
    const end = await unbrotli(pieces, keep);
    if (typeof end !== "number") {
      throw new ReadError(damage, `${name} is not Brotli, or was cut short (${messageOf(end)})`, { cause: end });
    }
    if (end < size) throw trailingData(name);
  } catch (error) {
    tar.discard();
    throw error;
  }
  return tar.contents();
}
