// What an open run's journal adds to its records for a search: when the run began, its tags and its links.

import { type RunDirectory, unlessReadError } from "../files/index.js";
import { isPlainObject } from "../util/index.js";
import { string } from "./model-call/json.js";

export interface JournalFacts {
  started: number | null;
  tags: [string, string][];
  /** Whether `tags` has every value so far. The journals of 0.2.0 and before have only some. */
  hasAllTags: boolean;
  /** The run that made its ticket, and the trace in which it began. */
  cites?: string;
  trace?: string;
}

/** The header, then the notes. */
export function journalLines(text: string): Record<string, unknown>[] {
  return text.split("\n").flatMap((line) => {
    try {
      return [JSON.parse(line) ?? {}];
    } catch {
      // A kill can leave half a line.
      return [];
    }
  });
}

/** `undefined` if the run has no journal, as when it has closed or is only half pushed. */
export async function readJournalFacts(run: Pick<RunDirectory, "journal">): Promise<JournalFacts | undefined> {
  const bytes = await run.journal?.().catch(unlessReadError);
  if (bytes === undefined) return undefined;
  const lines = journalLines(new TextDecoder().decode(bytes));
  const tags = lines.flatMap((line) => (isPlainObject(line.tags) ? Object.entries(line.tags) : []));
  return {
    started: Date.parse(String(lines[0]?.started)) || null,
    tags: tags.map(([name, value]) => [name, String(value)]),
    hasAllTags: isPlainObject(lines[0]?.tags),
    cites: string(lines[0]?.cites),
    trace: string(lines[0]?.trace),
  };
}
