// Searches a run as `ls --grep` does, and also in what only the page shows. A hit says where it is.

import { type Entry, messagesOf } from "../../format/index.js";
import { bodyEntry, grep, type StoredRecord, type StoredRun, tagsOf } from "../../read/index.js";
import { messageOf } from "../../util/index.js";
import { entryName, jsonOrText, objectsIn, type RecordInRun, readBody, readShown } from "./content.js";
import type { ShownRun } from "./evidence.js";
import { stageTitle } from "./stage.js";
import { inQuotes } from "./wording.js";

export interface SearchHit {
  /** Follows "Found in". */
  where: string;
  stage?: string;
  /** Absent if the text is there only in an encoded or a split form. */
  excerpt?: [before: string, match: string, after: string];
}

/** A shorter text would be found by chance in the random ids of many runs. */
const SHORTEST_PART_OF_ID = 8;
const CONTEXT = 40;

export function tagsIn({ run }: ShownRun): string[] {
  return Object.entries(tagsOf(run?.records ?? [])).map(([name, value]) => `${name}: ${value}`);
}

/** The first hit, `false` if there is none, or the reason why there may be one that was not found. */
export async function searchShownRun(shown: ShownRun, text: string): Promise<SearchHit | false | string> {
  const { id, run } = shown;
  const inId = excerptOf(id, text);
  if (inId && text.length >= Math.min(id.length, SHORTEST_PART_OF_ID)) return { where: "its id", excerpt: inId };
  if (!run) return "it has no records here";
  const tags = tagsIn(shown);
  const inTag = excerptOf([tags, tags.map((tag) => tag.replace(": ", "="))], text);
  if (inTag) return { where: "a tag", excerpt: inTag };

  let last: { stored?: StoredRecord; entry?: Entry } = {};
  const found = await grep(run, text, (stored, entry) => {
    last = { stored, entry };
  }).catch(messageOf);
  if (found === true)
    return last.stored
      ? hitIn({ run, stored: last.stored }, last.entry, text)
      : { where: "a file that no record lists" };
  for (const stored of run.records) {
    const excerpt = excerptOf([stored.node, stageTitle(stored), stored.record.instrument.id], text);
    if (excerpt) return { where: "the name of a stage, or of what did its work", stage: stored.node, excerpt };
  }
  return found && ((await hitInAltered(run, text)) ?? found);
}

async function hitIn(place: RecordInRun, entry: Entry | undefined, text: string): Promise<SearchHit> {
  const { node, record } = place.stored;
  const what = entry ? inQuotes(entryName(entry)) : "the record";
  const value = entry ? (await readDecoded(place, entry))?.value : record;
  return { where: `${what} of the stage ${inQuotes(node)}`, stage: node, excerpt: excerptOf(value, text) };
}

/** `grep` refuses altered bytes, but the page shows them. */
async function hitInAltered(run: StoredRun, text: string): Promise<SearchHit | undefined> {
  for (const stored of run.records) {
    const { inputs, outputs, stagewire } = stored.record;
    for (const entry of [outputs, inputs, stagewire?.input ?? []].flat()) {
      const content = await readDecoded({ run, stored }, entry);
      if (!content?.altered || !excerptOf(content.value, text)) continue;
      const hit = await hitIn({ run, stored }, entry, text);
      return { ...hit, where: `the altered ${hit.where}` };
    }
  }
  return undefined;
}

async function readDecoded(
  place: RecordInRun,
  entry: Entry,
): Promise<{ value: unknown; altered: boolean } | undefined> {
  const { record } = place.stored;
  const message = (record.stagewire?.exchanges ?? [])
    .flatMap(messagesOf)
    .find((message) => bodyEntry(record, message) === entry);
  if (!message) return readShown(place, entry).catch(() => undefined);
  const body = await readBody(place, message).catch(() => undefined);
  return body && { altered: body.altered, value: jsonOrText(new TextDecoder().decode(body.bytes)) };
}

function excerptOf(value: unknown, text: string): SearchHit["excerpt"] {
  const wanted = new RegExp(text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "iu");
  for (const object of objectsIn([value])) {
    for (const member of Object.values(object)) {
      const match = typeof member !== "object" && wanted.exec(String(member ?? ""));
      if (!match) continue;
      const { input, index } = match;
      const end = index + match[0].length;
      const before = (index > CONTEXT ? "…" : "") + input.slice(Math.max(0, index - CONTEXT), index);
      const after = input.slice(end, end + CONTEXT) + (end + CONTEXT < input.length ? "…" : "");
      return [before.toWellFormed(), match[0], after.toWellFormed()];
    }
  }
  return undefined;
}
