// A run's claims, each with the text that it was checked against, and that text's name.

import { type ClaimList, type Entry, normalizeText, type StoredClaim } from "../../format/index.js";
import type { StoredRecord, StoredRun } from "../../read/index.js";
import { fromUtf8 } from "../../util/index.js";
import { entryName, objectsIn, type RecordInRun, readContent, readShown, type ShownBytes } from "./content.js";

export interface CitedText extends ShownBytes {
  entry: Entry;
  /** The document's name, if anything in the run gives one. */
  name?: string;
}

const NAME_MEMBERS = ["title", "name", "filename", "path", "file", "source", "url", "uri", "id"];

export function claimLists(run: StoredRun): { stored: StoredRecord; entry: Entry }[] {
  return run.records.flatMap((stored) =>
    stored.record.outputs.filter(({ role }) => role === "claims").map((entry) => ({ stored, entry })),
  );
}

export async function readClaims(
  place: RecordInRun,
  entry: Entry,
): Promise<{ claims: StoredClaim[]; altered: boolean }> {
  const { bytes, altered } = await readContent(place, entry);
  return { altered, claims: (JSON.parse(fromUtf8(bytes)) as ClaimList).claims };
}

/** The text with this digest, which a claim's span points into. */
export async function readCited(place: RecordInRun, digest: string): Promise<CitedText> {
  const { inputs, outputs } = place.stored.record;
  const entry = [...inputs, ...outputs].find((entry) => entry.digest === digest);
  if (entry === undefined) throw new Error("the source is not among this stage's inputs or outputs");
  const content = await readContent(place, entry);
  const name = (await nameBeside(place, new TextDecoder().decode(content.bytes))) ?? givenName(place.run, digest);
  return { ...content, entry, name };
}

/**
 * Looks for a name beside the text in an earlier value, as in `{ title, text }` or LangChain's
 * `{ pageContent, metadata: { source } }`. Altered values are skipped.
 */
async function nameBeside({ run, stored }: RecordInRun, text: string): Promise<string | undefined> {
  const isText = (member: unknown): boolean => typeof member === "string" && normalizeText(member) === text;
  for (const holder of run.records.slice(0, run.records.indexOf(stored) + 1).reverse()) {
    for (const entry of [...holder.record.inputs, ...holder.record.outputs]) {
      if (entry.recipe !== "R4" || Number(entry.bytes) < text.length) continue;
      const shown = await readShown({ run, stored: holder }, entry).catch(() => undefined);
      for (const object of objectsIn(shown?.altered ? undefined : shown?.value)) {
        if (!Object.values(object).some(isText)) continue;
        const names = NAME_MEMBERS.flatMap((member) => [object[member], Object(object.metadata)[member]]);
        const name = names.find((name) => typeof name === "string" && name !== "" && !isText(name));
        if (name) return name;
      }
    }
  }
  return undefined;
}

/** The name under which the application recorded these very bytes. */
function givenName(run: StoredRun, digest: string): string | undefined {
  const same = run.records.flatMap(({ record }) =>
    [...record.outputs, ...record.inputs].filter((entry) => entry.digest === digest && entry.role !== "parent"),
  );
  const entry =
    same.find(({ role }) => role === "file" || role === "value") ??
    same.find(({ name }) => !/^(result|arg\D*\d+)$/.test(name));
  return entry && entryName(entry);
}
