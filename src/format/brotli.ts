/**
 * Hands what a Brotli stream holds to `take`. Gives how many bytes the stream took up, or the decoder's error if it is
 * damaged. Rejects only with what `pieces` or `take` throws.
 */
export async function unbrotli(
  pieces: AsyncIterable<Uint8Array>,
  take: (chunk: Uint8Array) => void,
): Promise<number | Error> {
  const decoder = process.getBuiltinModule("node:zlib").createBrotliDecompress({ chunkSize: 2 ** 18 });
  const { Readable, pipeline } = process.getBuiltinModule("node:stream");
  try {
    // An error of the source destroys the decoder, and so ends the loop.
    for await (const chunk of pipeline(Readable.from(pieces, { objectMode: false }), decoder, () => {})) take(chunk);
    return decoder.bytesWritten;
  } catch (error) {
    // These are the codes that Node gives to a decoder's errors.
    if (/^(ERR__|Z_)/.test(String((error as { code?: unknown }).code))) return error as Error;
    throw error;
  }
}
