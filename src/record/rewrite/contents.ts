// The stored bytes of an open run, read again with all that the run has learned since it wrote them.
import { Decoder } from "../../capture/index.js";
import type { Spool } from "../../files/index.js";
import { type Cut, contentCodings, decodeValue, digestBytes, type Entry, type Kept } from "../../format/index.js";
import { Redactor, readWindows, type Secrets, SlidingWindow, textsOfBody } from "../../redact/index.js";
import { exemption, type HashedContent, type RunFiles } from "../chain/run-files.js";
import type { WithheldData } from "../run/withheld.js";
import { ItemList } from "../value/item-list.js";
import { embeddedBytes, recut, type Snapshot } from "../value/snapshot.js";

export type StoredFile = Pick<Kept, "file" | "digest" | "bytes">;

/** Bytes from which more has been cut. `cuts` has the earlier cuts too. */
export type RecutContent = HashedContent & { cuts: Cut[]; isDecoded?: boolean };

/** Smaller files are copied through memory. */
const COPY_WHOLE_BYTES = 2 ** 16;

export class WrittenContents {
  readonly secrets: Secrets;
  readonly withheldData: WithheldData;
  readonly #files: RunFiles;
  /** By digest. */
  readonly #codings: Map<string | undefined, string | undefined>;

  constructor(files: RunFiles, withheldData: WithheldData) {
    this.#files = files;
    this.secrets = files.secrets;
    this.withheldData = withheldData;
    this.#codings = new Map(files.written.map(({ digest, coding }) => [digest, coding]));
  }

  isExempt(stem: string, side: string, name?: string): boolean {
    const [ownStem, ownSide] = side.startsWith("run-") ? ["", side.slice("run-".length)] : [stem, side];
    const { exemptions } = this.#files;
    if (exemptions.has(exemption(ownStem, ownSide, name))) return true;
    return /^http-\d+\.(request|response)$/.test(name ?? "") && exemptions.has(exemption(stem, "wire"));
  }

  cutTag(text: string): string {
    return this.withheldData.cutText(this.secrets.cutTag(text));
  }

  openSpool(): Spool {
    return this.#files.writer.openSpool();
  }

  read({ file, bytes }: Pick<StoredFile, "file" | "bytes">, start = 0): Buffer {
    const length = Number(bytes);
    const source = { read: (buffer: Uint8Array, at: number) => this.#files.writer.read(file, buffer, start + at) };
    return readWindows(source, length, length).next().value ?? Buffer.alloc(0);
  }

  /** The file as it is, for another writer to copy. */
  unchanged(stored: StoredFile): HashedContent {
    const { digest } = stored;
    const length = Number(stored.bytes);
    return length <= COPY_WHOLE_BYTES
      ? { digest, bytes: this.read(stored) }
      : { digest, length, spool: this.#asSpool(stored) };
  }

  holdsWithheld(entry: Entry & StoredFile): boolean {
    const { withheldData } = this;
    if (withheldData.isEmpty) return false;
    if (withheldData.covers({ digest: entry.digest, bytes: new Uint8Array() })) return true;
    return this.#someText(entry, (text) => withheldData.find(text).length > 0);
  }

  /** `undefined` if there is nothing more to cut. */
  recut(entry: Entry & StoredFile): RecutContent | undefined {
    const isBroken = entry.partial !== undefined;
    if (!this.#someText(entry, (text) => this.secrets.findKnown(text, isBroken).length > 0)) return undefined;
    const isValue = entry.recipe === "R2" || entry.recipe === "R4";
    const content = isValue ? this.recutValue(entry, this.read(entry)) : this.#recutStream(entry);
    if (content.digest !== entry.digest) return content;
    // A pattern has matched the stars of an earlier cut.
    if ("spool" in content) content.spool.discard();
    return undefined;
  }

  recutValue(entry: Pick<Entry, "recipe" | "digest" | "cuts" | "role" | "partial">, bytes: Buffer): Snapshot {
    const { secrets } = this;
    const { recipe = "R1", digest, cuts = [] } = entry;
    if (recipe === "R4" && entry.role === "items") {
      const list = new ItemList({ secrets });
      for (const item of decodeValue(entry, bytes) as unknown[]) list.add(item);
      const { snapshot } = list.finish({ brokenOff: entry.partial !== undefined });
      const earlier = snapshot.bytes.length === bytes.length ? cuts : cuts.map(({ reason }) => ({ reason }));
      return { ...snapshot, cuts: [...earlier, ...snapshot.cuts] };
    }
    const base64Searched = bytes.includes('"$bytes"') ? 0 : undefined;
    return recut({ bytes, digest, recipe, mediaType: "", cuts, base64Searched }, secrets);
  }

  /** Raw bytes or an HTTP body, of any size. */
  #recutStream(entry: Entry & StoredFile): RecutContent {
    const { secrets } = this;
    const redactor = new Redactor({ secrets, openSpool: () => this.openSpool(), mediaType: entry.media_type });
    for (const chunk of this.#plainChunks(entry)) redactor.append(chunk);
    const content = redactor.finish(entry.partial !== undefined);
    const digest = "bytes" in content ? digestBytes(content.bytes) : content.digest;
    const isDecoded = contentCodings(this.#codings.get(entry.digest)).length > 0;
    return { ...content, digest, isDecoded, cuts: [...(isDecoded ? [] : (entry.cuts ?? [])), ...content.cuts] };
  }

  /** Tries the bytes as stored, and each text that is spread over a stream's events or hidden in base64. */
  #someText(entry: Entry & StoredFile, test: (text: Uint8Array) => boolean): boolean {
    if (entry.recipe === "R4") return textsOfValue(entry, this.read(entry)).some(test);
    const holds = (bytes: Buffer): boolean => textsOfBody(bytes, entry.media_type).some(test);
    const window = new SlidingWindow();
    for (const chunk of this.#plainChunks(entry)) for (const full of window.push(chunk)) if (holds(full)) return true;
    return holds(window.bytes);
  }

  *#plainChunks(stored: StoredFile): Generator<Uint8Array> {
    const decoder = new Decoder(contentCodings(this.#codings.get(stored.digest)));
    try {
      yield* decoder.decode(readWindows(this.#asSpool(stored), Number(stored.bytes), 2 ** 20, 0));
    } finally {
      decoder.close();
    }
  }

  #asSpool({ file }: StoredFile): Spool {
    return { read: (buffer, position) => this.#files.writer.read(file, buffer, position), write() {}, discard() {} };
  }
}

export function textsOfValue(entry: Pick<Entry, "recipe" | "role">, bytes: Buffer): Buffer[] {
  if (entry.recipe !== "R4") return [bytes];
  const items = entry.role === "items" ? (decodeValue(entry, bytes) as unknown[]) : [];
  return [bytes, ...embeddedBytes(bytes), ...ItemList.joinedTextsOf(items)];
}
