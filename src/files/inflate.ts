/** `undefined` unless `deflated` is exactly one stream, of exactly `size` bytes. */
export type InflateAtOnce = (deflated: Uint8Array, size: number) => Uint8Array | undefined;

export const inflateAtOnce: InflateAtOnce | undefined = (deflated, size) => {
  try {
    const options = { info: true, chunkSize: size + 64, maxOutputLength: size + 1 };
    const inflated: unknown = process.getBuiltinModule("node:zlib").inflateRawSync(deflated, options);
    const { buffer, engine } = inflated as { buffer: Uint8Array; engine: { bytesWritten: number } };
    return buffer.length === size && engine.bytesWritten === deflated.length ? new Uint8Array(buffer) : undefined;
  } catch {
    return undefined;
  }
};
