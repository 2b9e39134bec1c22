// All the values of one record, as content.ts reads them, within a memory budget. Altered bytes are left out.

import { ReadError } from "../../files/index.js";
import { decodeContent, type Entry, type Message, type Role, type Trust } from "../../format/index.js";
import { bodyEntry, checkKept, codingOf, fileOf } from "../../read/index.js";
import { messageOf } from "../../util/index.js";
import { type DecodedContent, decodeEntry, entryName, type RecordInRun, readContent } from "./content.js";

/** Larger values and bodies are checked and named, but not decoded. */
export const MAX_DECODED_BYTES = 32 * 2 ** 20;

/** `damaged`: the file is missing, or is not the one that the record names. */
type ShownContent =
  DecodedContent | { form: "too-large" | "not-kept" } | { form: "undecodable" | "damaged"; reason: string };

export type ShownValue = ShownContent & {
  name: string;
  role?: Role;
  trust: Trust;
  digest: string;
  bytes: string;
  mediaType: string;
  file?: string;
  /** Only a set has one. */
  merkleRoot?: string;
};

export interface ShownMessage extends Pick<Message, "head" | "trailers"> {
  /** The decompressed body, or a string that says why there is none. */
  body: ShownValue | NonNullable<Message["no_body"]>;
}

export class ValueReader {
  readonly problems = new Set<string>();
  private readonly shown = new Set<Entry>();
  private budget = 2 * MAX_DECODED_BYTES;

  constructor(private readonly place: RecordInRun) {}

  async value(entry: Entry, contentEncoding?: string): Promise<ShownValue> {
    this.shown.add(entry);
    const content = await this.read(entry, contentEncoding);
    return {
      name: entryName(entry),
      role: entry.role,
      trust: entry.trust_class,
      digest: entry.digest,
      bytes: entry.bytes,
      mediaType: entry.media_type,
      file: content.form === "not-kept" ? undefined : fileOf(this.place.stored, entry),
      merkleRoot: entry.merkle?.root,
      ...content,
    };
  }

  /** Reads those of `entries` that were not already read as a message's body. */
  async remaining(entries: Entry[]): Promise<ShownValue[]> {
    const values: ShownValue[] = [];
    for (const entry of entries) if (!this.shown.has(entry)) values.push(await this.value(entry));
    return values;
  }

  async message(message: Message): Promise<ShownMessage> {
    const entry = bodyEntry(this.place.stored.record, message);
    const body = entry ? await this.value(entry, codingOf(message)) : (message.no_body ?? "not-recorded");
    return { head: message.head, body, trailers: message.trailers };
  }

  private async read(entry: Entry, contentEncoding?: string): Promise<ShownContent> {
    const { run, stored } = this.place;
    const file = fileOf(stored, entry);
    if (file === undefined) return { form: "not-kept" };
    const room = Math.min(MAX_DECODED_BYTES, this.budget);
    try {
      const content = await readContent(this.place, entry, room).catch(async (error) => {
        if (!(error instanceof ReadError && error.code === "too-large")) throw error;
        await checkKept(run.reader, { file, digest: entry.digest });
      });
      if (!content) return { form: "too-large" };
      return content.damage ? this.damaged(content.damage) : this.decode(entry, content.bytes, contentEncoding, room);
    } catch (error) {
      if (!(error instanceof ReadError)) throw error;
      if (error.code === "left-out") return { form: "not-kept" };
      // Another writer need not keep its outputs.
      if (error.code === "missing" && !stored.record.stagewire) return { form: "not-kept" };
      return this.damaged(error.message);
    }
  }

  private damaged(reason: string): ShownContent {
    this.problems.add(reason);
    return { form: "damaged", reason };
  }

  private decode(entry: Entry, stored: Uint8Array, contentEncoding: string | undefined, room: number): ShownContent {
    try {
      const bytes = decodeContent(stored, contentEncoding);
      if (bytes.length > room) return { form: "too-large" };
      this.budget -= bytes.length;
      return decodeEntry(entry, bytes);
    } catch (error) {
      return { form: "undecodable", reason: messageOf(error) };
    }
  }
}
