// Decompresses a body chunk by chunk, synchronously and in flat memory. zlib's public API is either synchronous or
// streaming, never both, so this drives its private handle.
import { GrpcLayer } from "./grpc.js";

/** Stands in a list of codings for the compression of each gRPC message. */
export const GRPC_CODING = "grpc messages";

/** The part of a zlib stream that its own synchronous calls use. */
interface Engine {
  _handle: {
    onerror: () => void;
    writeSync(flush: 0, input: Uint8Array, at: number, length: number, out: Buffer, outAt: 0, room: number): void;
  };
  /** The room left for output, and the input not yet taken. */
  _writeState: [number, number];
  close(): void;
}

const FACTORIES: Record<string, string> = {
  gzip: "createGunzip",
  "x-gzip": "createGunzip",
  deflate: "createInflate",
  br: "createBrotliDecompress",
  zstd: "createZstdDecompress",
};
const OUTPUT_BYTES = 64 * 2 ** 10;
/** A body that decodes to more than `FREE_BYTES` plus `MAX_RATIO` times its size counts as a decompression bomb. */
const FREE_BYTES = 64 * 2 ** 20;
const MAX_RATIO = 200;
const MAX_CODINGS = 4;

/** The body cannot be searched for secrets, so it must not be kept. */
export class UnsearchableError extends Error {}

function factory(name: string | undefined): (() => Engine) | undefined {
  return name === undefined ? undefined : Reflect.get(process.getBuiltinModule("node:zlib"), name);
}

export class Decoder {
  readonly #layers: (Layer | GrpcLayer)[];
  #allowance = FREE_BYTES;

  constructor(codings: readonly string[]) {
    const known = codings.every(
      (coding) => coding === GRPC_CODING || (Object.hasOwn(FACTORIES, coding) && factory(FACTORIES[coding])),
    );
    if (!known || codings.length > MAX_CODINGS)
      throw new UnsearchableError("this Node cannot decode its content coding");
    this.#layers = codings
      .map((coding) =>
        coding === GRPC_CODING ? new GrpcLayer((why) => new UnsearchableError(why)) : new Layer(coding),
      )
      .reverse();
  }

  /** Whether some of the input would not decode. The output up to that point was still yielded. */
  get corrupt(): boolean {
    return this.#layers.some((layer) => layer.corrupt);
  }

  /** A piece is valid until the next is asked for. */
  *decode(pieces: Iterable<Uint8Array>): Generator<Uint8Array> {
    for (const piece of pieces) {
      this.#allowance += MAX_RATIO * piece.length;
      yield* this.#through(0, piece);
    }
  }

  close(): void {
    for (const layer of this.#layers) layer.close();
  }

  *#through(depth: number, input: Uint8Array): Generator<Uint8Array> {
    const layer = this.#layers[depth];
    if (!layer) yield input;
    for (const output of layer?.decode(input) ?? []) {
      this.#allowance -= output.length;
      if (this.#allowance < 0) throw new UnsearchableError(`it decodes to over ${MAX_RATIO} times its size`);
      yield* this.#through(depth + 1, output);
    }
  }
}

class Layer {
  corrupt = false;
  #engine?: Engine;
  readonly #output = Buffer.allocUnsafe(OUTPUT_BYTES);

  constructor(private readonly coding: string) {}

  *decode(input: Uint8Array): Generator<Uint8Array> {
    if (input.length === 0) return;
    this.#engine ??= this.#open(input[0] as number);
    const output = this.#output;
    for (let left = input.length, room = 0; !this.corrupt && (left > 0 || room === 0); ) {
      const offered = left;
      this.#engine._handle.writeSync(0, input, input.length - left, left, output.fill(0), 0, output.length);
      // After an error, such as a wrong checksum, zlib does not say how much it had written.
      if (this.corrupt) room = output.length - 1 - output.findLastIndex((byte) => byte !== 0);
      else [room, left] = this.#engine._writeState;
      if (room < output.length) yield output.subarray(0, output.length - room);
      else if (left > 0 && left === offered) this.corrupt = true;
    }
  }

  close(): void {
    this.#engine?.close();
  }

  #open(firstByte: number): Engine {
    // Servers send `deflate` both with and without the zlib wrapper, and fetch accepts both.
    const bare = this.coding === "deflate" && (firstByte & 15) !== 8;
    const engine = (factory(bare ? "createInflateRaw" : FACTORIES[this.coding]) as () => Engine)();
    engine._handle.onerror = () => {
      this.corrupt = true;
    };
    return engine;
  }
}
