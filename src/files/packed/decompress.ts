// Brotli cannot be read from the middle, so an archive is decompressed once: to memory, or to a scratch file.
import { unbrotli } from "../../format/index.js";
import { concatBytes, messageOf } from "../../util/index.js";
import { ReadError } from "../reader.js";
import { readingAhead, type Seekable, seekableBytes } from "../seekable.js";
import { FREE_BYTES, mostTarBytes } from "./expansion.js";
import { ScratchFile } from "./scratch.js";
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
  const held: Uint8Array[] = [];
  let scratch: ScratchFile | undefined;
  let tarBytes = 0;

  function keep(piece: Uint8Array): void {
    tarBytes += piece.length;
    if (tarBytes > limit) {
      const problem = `${name} unpacks to more than ${limit} bytes, the limit for an archive of its size`;
      throw new ReadError("too-large", `${problem}. If you trust it, check it unpacked`);
    }
    held.push(piece);
    if (tarBytes <= FREE_BYTES) return;
    scratch ??= new ScratchFile(name);
    for (const each of held.splice(0)) scratch.append(each);
  }

  try {
    const end = await unbrotli(pieces, keep);
    if (typeof end !== "number") {
      throw new ReadError(damage, `${name} is not Brotli, or was cut short (${messageOf(end)})`, { cause: end });
    }
    if (end < size) throw trailingData(name);
  } catch (error) {
    scratch?.discard();
    throw error;
  }
  return scratch ? readingAhead(scratch) : seekableBytes(concatBytes(held));
}
