// An entry's bytes, decoded for reading.

import { ReadError, type Reader } from "../../files/index.js";
import { decodeContent, decodeValue, type Entry } from "../../format/index.js";
import { checkKept, fileOf, readKept, type StoredRecord } from "../../read/index.js";
import { fromUtf8, messageOf } from "../../util/index.js";
import { SHOWN_BYTES } from "./run.js";

/** `damaged`: the file is missing, or is not the one that the record names. */
export type DecodedContent =
  | { form: "text"; text: string }
  | { form: "data"; data: unknown }
  | { form: "binary" | "too-large" | "not-kept" }
  | { form: "undecodable" | "damaged"; reason: string };

/** These hold documents of the format itself, not values of the application. */
const COLLECTIONS: Entry["role"][] = ["chunks", "set", "claims"];

/** Reads the entries of one record, and stops decoding when they add up to too much to hold. */
export class ContentReader {
  private budget = 2 * SHOWN_BYTES;

  constructor(
    private readonly reader: Reader,
    private readonly stored: StoredRecord,
  ) {}

  async read(entry: Entry, contentEncoding?: string): Promise<DecodedContent> {
    const file = fileOf(this.stored, entry);
    if (file === undefined) return { form: "not-kept" };
    try {
      const bytes = await this.readIfSmall(file, entry.digest);
      return bytes ? this.decode(entry, bytes, contentEncoding) : { form: "too-large" };
    } catch (error) {
      if (!(error instanceof ReadError)) throw error;
      // Another writer need not keep its outputs.
      if (error.code === "missing" && !this.stored.record.stagewire) return { form: "not-kept" };
      return { form: "damaged", reason: error.message };
    }
  }

  private async readIfSmall(file: string, digest: string): Promise<Uint8Array | undefined> {
    try {
      return await readKept(this.reader, { file, digest }, this.room());
    } catch (error) {
      if (!(error instanceof ReadError && error.code === "too-large")) throw error;
      await checkKept(this.reader, { file, digest });
      return undefined;
    }
  }

  private room(): number {
    return Math.min(SHOWN_BYTES, this.budget);
  }

  private decode(entry: Entry, stored: Uint8Array, contentEncoding: string | undefined): DecodedContent {
    try {
      const bytes = decodeContent(stored, contentEncoding);
      if (bytes.length > this.room()) return { form: "too-large" };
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
