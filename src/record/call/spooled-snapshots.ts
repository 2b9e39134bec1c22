// Snapshots whose bytes wait on disk for their record, so that one call can name any number of documents.
import type { Spool } from "../../files/index.js";
import type { Cut, Recipe } from "../../format/index.js";
import type { Snapshot } from "../value/snapshot.js";

/** A spool of a packed run is searched write by write, so none takes many. */
const WRITES_PER_SPOOL = 256;

interface Place {
  spool: Spool;
  start: number;
  length: number;
}

export class SpooledSnapshots {
  readonly #openSpool: () => Spool;
  readonly #spools: Spool[] = [];
  #writes = 0;
  #end = 0;
  /** A text is read once for each of its chunks. */
  #lastRead: { place: Place; bytes: Uint8Array } | undefined;

  constructor(openSpool: () => Spool) {
    this.#openSpool = openSpool;
  }

  /** Gives an equal snapshot that reads its bytes when they are asked for. */
  add(taken: Snapshot): Snapshot {
    return new SpooledSnapshot(this, taken);
  }

  discard(): void {
    for (const spool of this.#spools.splice(0)) spool.discard();
    this.#lastRead = undefined;
  }

  write(bytes: Uint8Array): Place {
    if (this.#writes % WRITES_PER_SPOOL === 0) {
      this.#spools.push(this.#openSpool());
      this.#end = 0;
    }
    const place = { spool: this.#spools.at(-1) as Spool, start: this.#end, length: bytes.length };
    place.spool.write(bytes);
    this.#writes++;
    this.#end += bytes.length;
    return place;
  }

  read(place: Place): Uint8Array {
    if (this.#lastRead?.place === place) return this.#lastRead.bytes;
    const bytes = Buffer.allocUnsafe(place.length);
    if (place.spool.read(bytes, place.start) !== place.length) throw new Error("a temporary file was cut short");
    this.#lastRead = { place, bytes };
    return bytes;
  }
}

/** A class, since an object with accessors of its own takes several times the memory. */
class SpooledSnapshot implements Snapshot {
  declare digest: string;
  declare recipe: Recipe;
  declare mediaType: string;
  declare cuts: Cut[];
  readonly #spooled: SpooledSnapshots;
  readonly #bytes: Place;
  #original: Place | undefined;

  constructor(spooled: SpooledSnapshots, { bytes, original, ...rest }: Snapshot) {
    this.#spooled = spooled;
    this.#bytes = spooled.write(bytes);
    this.original = original;
    Object.assign(this, rest);
  }

  get bytes(): Uint8Array {
    return this.#spooled.read(this.#bytes);
  }

  get original(): Uint8Array | undefined {
    return this.#original && this.#spooled.read(this.#original);
  }

  set original(bytes: Uint8Array | undefined) {
    this.#original = bytes && this.#spooled.write(bytes);
  }
}
