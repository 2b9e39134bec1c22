/** What a Brotli stream holds. `undefined` if that is more than `maxBytes`; throws if the stream is damaged. */
export async function unbrotli(
  compressed: Uint8Array,
  maxBytes: number,
): Promise<{ bytes: Uint8Array; hasTrailingData: boolean } | undefined> {
  const decoder = process.getBuiltinModule("node:zlib").createBrotliDecompress({ chunkSize: 2 ** 18 });
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of decoder.end(compressed)) {
    length += chunk.length;
    if (length > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return { bytes: Buffer.concat(chunks), hasTrailingData: decoder.bytesWritten < compressed.length };
}
