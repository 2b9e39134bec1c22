/** The most that is decoded in one call, which holds up the event loop. */
const AT_ONCE_BYTES = 2 ** 20;

/**
 * Decodes a small stream in one call, for far less than `unbrotli` spends on setting up. `undefined` if the bytes are
 * anything but one whole, small stream.
 */
export function unbrotliSmall(bytes: Uint8Array): Uint8Array | undefined {
  try {
    const options = { info: true, maxOutputLength: AT_ONCE_BYTES };
    const decoded: unknown = process.getBuiltinModule("node:zlib").brotliDecompressSync(bytes, options);
    const { buffer, engine } = decoded as { buffer: Uint8Array; engine: { bytesWritten: number } };
    return engine.bytesWritten === bytes.length ? buffer : undefined;
  } catch {
    return undefined;
  }
}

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
