import { JoinedFields, Secrets, SpanCursor } from "../../redact/index.js";
import { checkSize, Encoder, type Encoding } from "./encoder.js";
import { fromEncoder, recut, reencode, type Snapshot } from "./snapshot.js";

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
  /** The strings of the item that is being encoded. */
  readonly #pieces: [field: string | undefined, text: string][] = [];
  /** Each item's lane, once any has an index. */
  #lanes: string[] | undefined;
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
        this.#pieces.push([field, text]);
        return [];
      },
    });
    this.totalBytes = earlierBytes;
  }

  /** The text of each field, joined across the items. */
  static joinedTextsOf(items: readonly unknown[]): Buffer[] {
    if (items.length === 0) return [];
    const list = new ItemList({ secrets: new Secrets() });
    for (const item of items) list.add(item);
    return list.#fields.texts().map((text) => Buffer.from(text));
  }

  get isEmpty(): boolean {
    return this.#items.length === 0;
  }

  get isFull(): boolean {
    return this.#held >= BATCH_BYTES;
  }

  /** Throws past the limit on size; the items so far stay. */
  add(item: unknown): void {
    this.#pieces.length = 0;
    const text = this.#encoder.encode(item);
    this.totalBytes += Buffer.byteLength(text) + 1;
    checkSize(this.totalBytes);
    this.#held += text.length + ITEM_OVERHEAD;
    this.#join(laneOf(text));
    this.#items.push(text);
  }

  #join(lane: string): void {
    if (lane !== "" && this.#lanes === undefined) {
      this.#lanes = this.#items.map(() => "");
      for (const [field, { text }] of [...this.#fields]) this.#fields.add(inLane(field, ""), text);
    }
    this.#lanes?.push(lane);
    for (const [field, text] of this.#pieces) {
      this.#fields.add(field, text);
      if (this.#lanes) this.#fields.add(inLane(field, lane), text);
    }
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
    for (const [field, { text }] of storedFields(whole, secrets, this.#lanes)) {
      const { at, bytes } = widen(field, text);
      cursors.set(field, new SpanCursor(secrets.find(bytes, brokenOff), at));
    }
    const snapshot = reencode(whole, secrets, (text, field, found, item) =>
      found.concat(
        keysOf(field, this.#lanes?.[item]).flatMap((key) => cursors.get(key)?.next(Buffer.byteLength(text)) ?? []),
      ),
    );
    return { snapshot, joinedTexts };
  }
}

const INDEX = /"index":[^\d,]{0,12}[1-9]\d?(?!\d)/g;

/**
 * Choices and tool calls are interleaved, and told apart by their index. An index may also merely count the items, so
 * each field is joined both within its lane and across all lanes.
 */
function laneOf(encodedItem: string): string {
  return encodedItem.includes('"index":') ? (encodedItem.match(INDEX)?.join() ?? "") : "";
}

function inLane(field: string | undefined, lane: string): string {
  return `${field}\0${lane}`;
}

function keysOf(field: string | undefined, lane: string | undefined): (string | undefined)[] {
  return lane === undefined ? [field] : [field, inLane(field, lane)];
}

/** The strings in the order in which `reencode` will meet them, which may differ from that of the live items. */
function storedFields(taken: Snapshot, secrets: Secrets, lanes: string[] | undefined): JoinedFields {
  const fields = new JoinedFields();
  reencode(taken, secrets, (text, field, _, item) => {
    for (const key of keysOf(field, lanes?.[item])) fields.add(key, text);
    return [];
  });
  return fields;
}
