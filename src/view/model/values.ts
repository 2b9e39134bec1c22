// All the values of one record, decoded within a memory budget. Altered bytes are reported, and never handed out.

import { ReadError } from "../../files/index.js";
import { decodeContent, decodeValue, type Entry, type Message, type Role, type Trust } from "../../format/index.js";
import { bodyEntry, checkKept, codingOf, fileOf, readKept } from "../../read/index.js";
import { fromUtf8, messageOf } from "../../util/index.js";
import { entryName, type RecordInRun } from "./content.js";

/** Larger values and bodies are checked and named, but not decoded. */
export const MAX_DECODED_BYTES = 32 * 2 ** 20;

/** `damaged`: the file is missing, or is not the one that the record names. */
type DecodedContent =
  | { form: "text"; text: string }
  | { form: "data"; data: unknown }
  | { form: "binary" | "too-large" | "not-kept" }
  | { form: "undecodable" | "damaged"; reason: string };

export type ShownValue = DecodedContent & {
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

/** Entries with these roles are plain JSON that the format defines, not encoded values of the application. */
const COLLECTIONS: Entry["role"][] = ["chunks", "set", "claims"];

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

  private async read(entry: Entry, contentEncoding?: string): Promise<DecodedContent> {
    const { run, stored } = this.place;
    const file = fileOf(stored, entry);
    if (file === undefined) return { form: "not-kept" };
    const kept = { file, digest: entry.digest };
    const room = Math.min(MAX_DECODED_BYTES, this.budget);
    try {
      const bytes = await readKept(run.reader, kept, room).catch((error) => {
        if (error instanceof ReadError && error.code === "too-large") return checkKept(run.reader, kept);
        throw error;
      });
      return bytes ? this.decode(entry, bytes, contentEncoding, room) : { form: "too-large" };
    } catch (error) {
      if (!(error instanceof ReadError)) throw error;
      // Another writer need not keep its outputs.
      if (error.code === "missing" && !stored.record.stagewire) return { form: "not-kept" };
      this.problems.add(error.message);
      return { form: "damaged", reason: error.message };
    }
  }

  private decode(entry: Entry, stored: Uint8Array, contentEncoding: string | undefined, room: number): DecodedContent {
    try {
      const bytes = decodeContent(stored, contentEncoding);
      if (bytes.length > room) return { form: "too-large" };
      this.budget -= bytes.length;
      if (entry.recipe !== "R4") return asText(bytes, entry.partial !== undefined);
      const data = COLLECTIONS.includes(entry.role) ? JSON.parse(fromUtf8(bytes)) : decodeValue(entry, bytes, "shown");
      return { form: "data", data };
    } catch (error) {
      return { form: "undecodable", reason: messageOf(error) };
    }
  }
}

function asText(bytes: Uint8Array, partial: boolean): DecodedContent {
  try {
    // A partial body may end inside a character.
    return { form: "text", text: new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: partial }) };
  } catch {
    return { form: "binary" };
  }
}
