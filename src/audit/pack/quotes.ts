// An error's text lies in its record, under the chain's digests, and often quotes the data that it is about.
import { unlessReadError } from "../../files/index.js";
import type { Entry, StageRecord } from "../../format/index.js";
import { type RunHandle, readEntry, readRun } from "../../read/index.js";
import { asBuffer, spellings } from "../../redact/index.js";
import { AuditError } from "../errors.js";

/** An overlap of this many characters is no coincidence. */
const MIN_OVERLAP = 24;
/** Between quotation marks less will do: `JSON.parse` quotes only 10 characters of a long text. */
const QUOTED = /"([^"]{8,})"|'([^']{8,})'|`([^`]{8,})`/g;
const ADDRESS = /[\w.+-]{1,64}@[\w-]{1,64}\.[\w.-]{2,64}/g;

/** A record cannot be changed or left out, so a pack that promises no content cannot hold one that quotes any. */
export async function assertNoQuote(run: RunHandle): Promise<void> {
  const node = await nodeQuotingContent(run);
  if (node === undefined) return;
  throw new AuditError(
    "quotes-content",
    `The error text of ${JSON.stringify(node)} in run ${run.id} quotes the run's content, so a pack without content ` +
      "would still hold it. Pack the run with its content. To keep such text out of later runs, withhold that stage's input.",
  );
}

/** The first stage call whose error or refusal quotes a value of the run, or a request that it sent. */
async function nodeQuotingContent(handle: RunHandle): Promise<string | undefined> {
  const run = await readRun(handle.files).catch(() => undefined);
  const failed = (run?.records ?? []).map(({ node, record }) => ({ node, phrases: phrasesOf(record) }));
  const suspects = failed.filter(({ phrases }) => phrases.length > 0);
  if (run === undefined || suspects.length === 0) return undefined;
  const seen = new Set<string>();
  for (const stored of run.records) {
    for (const entry of contentOf(stored.record)) {
      if (seen.has(entry.digest)) continue;
      seen.add(entry.digest);
      const bytes = await readEntry(run, stored, entry).catch(unlessReadError);
      const found = bytes && suspects.find(({ phrases }) => phrases.some((phrase) => asBuffer(bytes).includes(phrase)));
      if (found) return found.node;
    }
  }
  return undefined;
}

/** All but the outputs of a stage that failed, such as a vendor's "rate limit reached", which its error repeats. */
function contentOf({ inputs, outputs, outcome, stagewire }: StageRecord): Entry[] {
  const failures = new Set(
    stagewire?.exchanges?.flatMap((each) => (Number(each.status) >= 400 ? each.response?.body : [])),
  );
  const answers = outputs.filter(({ name }) => outcome.class === "ok" || !failures.has(name));
  return [...inputs, ...answers, ...(stagewire?.input ? [stagewire.input] : [])];
}

/** The parts of a record's error text that would show a quotation. A lone word or name shows none. */
function phrasesOf({ outcome, stagewire }: StageRecord): string[] {
  const said = outcome.class === "ok" ? undefined : outcome.class === "refused" ? outcome.reason : outcome.body;
  const texts = new Set(
    [said, stagewire?.error?.message, stagewire?.error?.cause].filter((text) => text !== undefined),
  );
  const phrases = [...texts].flatMap((text) => [
    ...Array.from(text.matchAll(QUOTED), (match) => match[1] ?? match[2] ?? match[3] ?? ""),
    ...(text.match(ADDRESS) ?? []),
    ...Array.from(text.matchAll(/(?<!\S)\S/g), ({ index }) => text.slice(index, index + MIN_OVERLAP)).filter(
      ({ length }) => length === MIN_OVERLAP,
    ),
    // As in "Cannot answer: TEXT".
    ...text
      .split(": ")
      .slice(1)
      .filter(({ length }) => length >= 8),
  ]);
  return [...new Set(phrases.filter((phrase) => /[^\s*][ @][^\s*]|[^\0-\x7f]{4}/.test(phrase)).flatMap(spellings))];
}
