// gRPC compresses each message by itself, behind a flag and a length, so no content coding covers the body.

const PREFIX_BYTES = 5;
const MAX_MESSAGE_BYTES = 64 * 2 ** 20;

/** Rewrites a gRPC body with its messages uncompressed, which is still a valid body. */
export class GrpcLayer {
  #pending: Buffer[] = [];
  #length = 0;
  #needed = PREFIX_BYTES;

  constructor(private readonly refuse: (why: string) => Error) {}

  /** Whether the input so far ends inside a message, which has therefore not been decoded. */
  get corrupt(): boolean {
    return this.#length > 0;
  }

  *decode(input: Uint8Array): Generator<Uint8Array> {
    this.#pending.push(Buffer.from(input));
    this.#length += input.length;
    if (this.#length < this.#needed) return;
    let rest = Buffer.concat(this.#pending);
    for (;;) {
      this.#needed = PREFIX_BYTES + (rest.length < PREFIX_BYTES ? 0 : rest.readUInt32BE(1));
      if (this.#needed > MAX_MESSAGE_BYTES) throw this.refuse(`a gRPC message is over ${MAX_MESSAGE_BYTES} bytes`);
      if (rest.length < this.#needed) break;
      const message = rest.subarray(0, this.#needed);
      rest = rest.subarray(this.#needed);
      yield message[0] === 1 ? this.#inflate(message) : message;
    }
    this.#pending = [rest];
    this.#length = rest.length;
  }

  close(): void {
    this.#pending = [];
  }

  #inflate(message: Buffer): Buffer {
    const { unzipSync } = process.getBuiltinModule("node:zlib");
    try {
      const plain = unzipSync(message.subarray(PREFIX_BYTES), { maxOutputLength: MAX_MESSAGE_BYTES });
      const prefix = Buffer.alloc(PREFIX_BYTES);
      prefix.writeUInt32BE(plain.length, 1);
      return Buffer.concat([prefix, plain]);
    } catch {
      throw this.refuse("a gRPC message does not decode as gzip or deflate, or is too large");
    }
  }
}
