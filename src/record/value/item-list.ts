import type { Span } from "../../format/index.js";
import { type Secrets, SpanCursor } from "../../redact/index.js";
import { checkSize, Encoder, type Encoding } from "./encoder.js";
import { encodeAgain, fromEncoder, recut, reencode, type Snapshot } from "./snapshot.js";

/** The strings of each field, in order. A model's text is the same field of one item after another. */
class Threads {
  readonly #pieces = new Map<string | undefined, string[]>();
  /** Whether some string is or holds a secret by itself. */
  holdsSecret = false;

  /** Cuts nothing yet: with one piece of a secret gone, the rest could not be found. */
  readonly add = (text: string, field: string | undefined, found: Span[]): Span[] => {
    this.holdsSecret ||= found.length > 0;
    const pieces = this.#pieces.get(field);
    if (pieces) pieces.push(text);
    else this.#pieces.set(field, [text]);
    return [];
  };

  of(field: string | undefined): Buffer {
    return Buffer.from(this.#pieces.get(field)?.join("") ?? "");
  }

  all(): [field: string | undefined, text: Buffer][] {
    return Array.from(this.#pieces.keys(), (field) => [field, this.of(field)]);
  }
}

const NO_TEXT = Buffer.alloc(0);
const BATCH_BYTES = 2 ** 20;
/** About what a string costs beyond its text. */
const ITEM_OVERHEAD = 32;

export interface FinishedItems {
  snapshot: Snapshot;
  /** The text that runs across the items, in which a secret may lie split. */
  threads: Uint8Array[];
}

/** Where a batch lies in its stream. */
interface Surroundings {
  /** The stream's last secret may be cut short. */
  brokenOff: boolean;
  before?: ItemList;
  after?: ItemList;
}

/** A batch of a stream's items as one R4 list, each encoded as it is pulled. */
export class ItemList {
  /** With the stream's earlier batches. */
  totalBytes: number;
  readonly #threads = new Threads();
  readonly #encoder: Encoder;
  readonly #items: string[] = [];
  readonly #secrets: Secrets;
  #held = 0;

  constructor(encoding: Encoding, earlierBytes = 2) {
    this.#secrets = encoding.secrets;
    this.#encoder = new Encoder({ ...encoding, inspect: this.#threads.add });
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
    /** A field's text, with as much of its neighbours' as a secret could span. */
    const widen = (field: string | undefined, text: Buffer): { at: number; bytes: Buffer } => {
      const head = (before ? before.#threads.of(field) : NO_TEXT).subarray(-secrets.longest);
      const tail = (after ? after.#threads.of(field) : NO_TEXT).subarray(0, secrets.longest);
      return { at: head.length, bytes: Buffer.concat([head, text, tail]) };
    };
    const threads = this.#threads.all().map(([field, text]) => widen(field, text).bytes);
    const holdsSecret =
      this.#threads.holdsSecret || threads.some((thread) => secrets.find(thread, brokenOff).length > 0);
    if (!holdsSecret) return { snapshot: recut(whole, secrets), threads };
    const cursorOf = (field: string | undefined, text: Buffer): SpanCursor => {
      const { at, bytes } = widen(field, text);
      return new SpanCursor(secrets.find(bytes, brokenOff), at);
    };
    return { snapshot: cutAcrossItems(whole, secrets, cursorOf), threads };
  }
}

function cutAcrossItems(
  taken: Snapshot,
  secrets: Secrets,
  cursorOf: (field: string | undefined, text: Buffer) => SpanCursor,
): Snapshot {
  const threads = new Threads();
  encodeAgain(new Encoder({ secrets, search: true, inspect: threads.add }), taken);
  const cursors = new Map(threads.all().map(([field, text]) => [field, cursorOf(field, text)]));
  return reencode(taken, secrets, (text, field, found) =>
    found.concat(cursors.get(field)?.next(Buffer.byteLength(text)) ?? []),
  );
}
