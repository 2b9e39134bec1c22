// Looks for a text in all that a run holds of the application's data.

import { unlessOutage } from "../files/index.js";
import { decodeContent, decodeValue, type Entry, isDigest, type Message, Placeholder } from "../format/index.js";
import { JoinedFields } from "../redact/index.js";
import { messageOf } from "../util/index.js";
import { bodyEntry, codingOf, readEntry, readKept } from "./content.js";
import { parseReply } from "./model-call/body.js";
import { parseJson } from "./model-call/json.js";
import type { StoredRecord, StoredRun } from "./run.js";

/** How many layers of JSON within JSON are parsed. A tool's arguments inside a body are the second. */
const MAX_LAYERS = 4;
const MAX_DEPTH = 1000;
/** A shorter text, such as an order's number, would be found by chance in some digest of many runs. */
const SHORTEST_IN_DIGEST = 7;
const decoder = new TextDecoder();

/** Whether the run holds `text`, in any letter case. If it was not found but may be there, returns the reason. */
export async function grep(run: StoredRun, text: string): Promise<boolean | string> {
  const search = new Search(text);
  if (!run.manifest) search.doubt("it has not closed");
  for (const stored of run.records) {
    const { record } = stored;
    const { tags, error, exchanges = [], config, input } = record.stagewire ?? {};
    const reason = record.outcome.class === "refused" ? record.outcome.reason : undefined;
    const thrown = record.outcome.class === "error" ? record.outcome.body : undefined;
    const stated = [tags, error?.message, reason, thrown, config, record.assertions.constants];
    if (search.finds([stated, exchanges.map(({ url }) => url)])) return true;

    const messages = exchanges.flatMap(({ request, response }) => [request, response ?? []].flat());
    const bodies = new Map(messages.map((message) => [bodyEntry(record, message), message]));
    for (const entry of [...record.inputs, ...record.outputs, ...(input ? [input] : [])]) {
      // An edge and a list of chunks only point elsewhere.
      if (entry.role === "edge" || entry.role === "chunks") continue;
      if (entry.cuts) search.doubt(`a secret was cut from ${entry.name} of ${stored.node}`);
      try {
        if (search.finds(await contentOf(run, stored, entry, bodies.get(entry)))) return true;
      } catch (cause) {
        search.doubt(unlessOutage(`${entry.name} of ${stored.node} cannot be read: ${messageOf(cause)}`)(cause));
      }
    }
    const [withheld] = record.stagewire?.withheld ?? [];
    if (withheld || messages.some(({ no_body }) => no_body === "withheld"))
      search.doubt(`data of ${stored.node} was withheld`);
    const isMissed = messages.some(({ no_body }) => no_body === "not-recorded") || record.emission.gaps.length > 0;
    if (isMissed || record.stagewire?.not_recorded) search.doubt(`data of ${stored.node} was not recorded`);
  }
  return search.firstDoubt ?? false;
}

async function contentOf(run: StoredRun, stored: StoredRecord, entry: Entry, message?: Message): Promise<unknown> {
  if (entry.content) return readKept(run.reader, entry.content);
  const bytes = await readEntry(run, stored, entry);
  const value = message
    ? decodeContent(bytes, codingOf(message))
    : decodeValue({ recipe: entry.recipe }, bytes, "shown");
  if (value instanceof Uint8Array) {
    const { parts, streamed } = parseReply(value);
    return [value, streamed && [parts, JoinedFields.ofEvents(parts).texts()]];
  }
  return [value, entry.role === "items" && Array.isArray(value) && JoinedFields.ofEvents(value).texts()];
}

class Search {
  firstDoubt: string | undefined;
  private readonly wanted: string;

  constructor(text: string) {
    this.wanted = folded(text);
  }

  doubt(reason: string): void {
    this.firstDoubt ??= reason;
  }

  finds(value: unknown, layer = 0, depth = 0): boolean {
    if (typeof value === "string") return this.findsInText(value, layer);
    if (typeof value === "number" || typeof value === "bigint") return String(value).includes(this.wanted);
    if (typeof value !== "object" || value === null || value instanceof Placeholder) return false;
    if (value instanceof URL || value instanceof Date) return this.finds(value.toJSON(), layer);
    if (value instanceof ArrayBuffer || value instanceof Uint8Array) {
      const text = decoder.decode(value);
      if (text.includes("\ufffd")) this.doubt("it holds bytes that are not text");
      return this.findsInText(text, layer);
    }
    if (depth > MAX_DEPTH) this.doubt("it holds data that is nested too deeply");
    if (depth > MAX_DEPTH || ArrayBuffer.isView(value)) return false;
    const isList = Array.isArray(value) || value instanceof Map || value instanceof Set;
    return (isList ? [...value] : Object.entries(value).flat()).some((item) => this.finds(item, layer, depth + 1));
  }

  private findsInText(text: string, layer: number): boolean {
    if (this.wanted.length < SHORTEST_IN_DIGEST && isDigest(text as unknown)) return false;
    if (folded(text).includes(this.wanted)) return true;
    if (layer === MAX_LAYERS) return false;
    // JSON without an escape hides nothing.
    if (text.includes("\\") && this.finds(parseJson(text), layer + 1)) return true;
    // A URL or a form.
    return /^[^\s=]*=\S*$/.test(text) && this.finds([...new URLSearchParams(text)], layer + 1);
  }
}

/** Case folding. It goes through both cases, so that ß matches SS and ς matches σ. */
function folded(text: string): string {
  return text.toLowerCase().toUpperCase().normalize();
}
