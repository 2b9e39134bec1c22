import { JoinedFields, type Secrets, SpanCursor } from "../../redact/index.js";
import { checkSize, Encoder, type Encoding } from "./encoder.js";
import { encodeAgain, fromEncoder, recut, reencode, type Snapshot } from "./snapshot.js";

const BATCH_BYTES = 2 ** 20;
/** About what a string costs beyond its text. */
const ITEM_OVERHEAD = 32;

export interface FinishedItems {
  snapshot: Snapshot;
  /** The text of each field, joined across the items. */
  joinedTexts: Uint8Array[];
}

/** Where a batch lies in its stream. */
interface Surroundings {
  /** The stream stopped short, so it may end inside a secret. */
  brokenOff: boolean;
  before?: ItemList;
  after?: ItemList;
}

/** A batch of a stream's items as one R4 list, each encoded as it is pulled. */
export class ItemList {
  /** The size of this batch and of all before it. */
  totalBytes: number;
  readonly #fields = new JoinedFields();
  readonly #encoder: Encoder;
  readonly #items: string[] = [];
  readonly #secrets: Secrets;
  #held = 0;
  /** Whether some string holds a secret by itself, before any joining. */
  #holdsSecret = false;

  constructor(encoding: Encoding, earlierBytes = 2) {
    this.#secrets = encoding.secrets;
    this.#encoder = new Encoder({
      ...encoding,
      // Cuts nothing yet: with one piece of a secret gone, the rest could not be found.
      inspect: (text, field, found) => {
        this.#holdsSecret ||= found.length > 0;
        this.#fields.add(field, text);
        return [];
      },
    });
    this.totalBytes = earlierBytes;
  }

  get isEmpty(): boolean {
    return this.#items.length === 0;
  }

  get isFull(): boolean {
    return this.#held >= BATCH_BYTES;
  }

  /** Throws past the limit on size; the items so far stay. */
  add(item: unknown): void {
    const text = this.#encoder.encode(item);
    this.totalBytes += Buffer.byteLength(text) + 1;
    checkSize(this.totalBytes);
    this.#held += text.length + ITEM_OVERHEAD;
    this.#items.push(text);
  }

  finish({ brokenOff, before, after }: Surroundings): FinishedItems {
    const secrets = this.#secrets;
    const whole = {
      ...fromEncoder(this.#encoder, `[${this.#items.splice(0).join()}]`),
      live: undefined,
      isItems: true,
    };
    /** A field's text, with as much from the neighbouring batches as a secret could span. It starts at `at`. */
    const widen = (field: string | undefined, text: string): { at: number; bytes: Buffer } => {
      const textIn = (batch?: ItemList): Buffer => Buffer.from(batch ? (batch.#fields.get(field)?.text ?? "") : "");
      const head = textIn(before).subarray(-secrets.longest);
      const tail = textIn(after).subarray(0, secrets.longest);
      return { at: head.length, bytes: Buffer.concat([head, Buffer.from(text), tail]) };
    };
    const joinedTexts = Array.from(this.#fields, ([field, { text }]) => widen(field, text).bytes);
    const holdsSecret = this.#holdsSecret || joinedTexts.some((text) => secrets.find(text, brokenOff).length > 0);
    if (!holdsSecret) return { snapshot: recut(whole, secrets), joinedTexts };

    const cursors = new Map<string | undefined, SpanCursor>();
    for (const [field, { text }] of storedFields(whole, secrets)) {
      const { at, bytes } = widen(field, text);
      cursors.set(field, new SpanCursor(secrets.find(bytes, brokenOff), at));
    }
    const snapshot = reencode(whole, secrets, (text, field, found) =>
      found.concat(cursors.get(field)?.next(Buffer.byteLength(text)) ?? []),
    );
    return { snapshot, joinedTexts };
  }
}

/** The strings in the order in which `reencode` will meet them, which may differ from that of the live items. */
function storedFields(taken: Snapshot, secrets: Secrets): JoinedFields {
  const fields = new JoinedFields();
  const inspect = (text: string, field: string | undefined): [] => {
    fields.add(field, text);
    return [];
  };
  encodeAgain(new Encoder({ secrets, search: true, inspect }), taken);
  return fields;
}
