// Decides what becomes of each input and output of a record that is written again, and stores those that stay.
import { digestBytes, type Entry, isEdge, type Kept, type StageRecord, type Withheld } from "../../format/index.js";
import { mask } from "../../redact/index.js";
import { unlessEmpty } from "../../util/index.js";
import { type HashedContent, lengthOf, type RunFiles } from "../chain/run-files.js";
import { toPortableName } from "../names.js";
import type { Snapshot } from "../value/snapshot.js";
import { parentsOf, recutSet, recutSpanList, type SpanList, setHoldsWithheld } from "./collections.js";
import type { RecutContent, StoredFile, WrittenContents } from "./contents.js";

/** An entry that has a file, and what is to change about it. */
export interface EntryRevision {
  side: Exclude<Withheld["side"], "error">;
  /** Changed in place. */
  entry: Entry & StoredFile;
  oldName: string;
  /** Its label says `withhold: false`. */
  isExempt: boolean;
  /** Why it is now withheld. */
  withheld?: string;
  content?: RecutContent;
  /** New bytes for the entry's `original` or `content`. */
  beside?: HashedContent;
}

export function revisionsOf(record: StageRecord, isExempt: (side: string, name: string) => boolean): EntryRevision[] {
  const { input } = record.stagewire ?? {};
  // Outputs first: each needs a file of its own name, which an equal input can then share.
  const sides = [
    ["output", record.outputs],
    ["input", record.inputs],
    ["run-input", input ? [input] : []],
  ] as const;
  return sides.flatMap(([side, entries]) =>
    entries
      .filter((entry): entry is Entry & StoredFile => entry.file !== undefined && !isEdge(entry))
      .map((entry) => ({ side, entry, oldName: entry.name, isExempt: isExempt(side, entry.name) })),
  );
}

const isSpanList = ({ entry }: EntryRevision): boolean => entry.role === "chunks" || entry.role === "claims";

export function findWithheld(revisions: readonly EntryRevision[], contents: WrittenContents): void {
  if (contents.withheldData.isEmpty) return;
  for (const revision of revisions) {
    const { entry, isExempt } = revision;
    const { content } = entry;
    if (isExempt) continue;
    if (content ? setHoldsWithheld({ ...entry, content }, contents) : contents.holdsWithheld(entry))
      revision.withheld = contents.withheldData.reason;
  }
  const gone = new Set(revisions.flatMap(({ entry, withheld }) => (withheld ? entry.digest : [])));
  if (gone.size === 0) return;
  const hasWithheldInput = revisions.some(({ side, withheld }) => side === "input" && withheld);
  for (const revision of revisions) {
    if (revision.entry.role !== "parent" || !hasWithheldInput) continue;
    revision.withheld ??= "it may be part of a withheld input";
    gone.add(revision.entry.digest);
  }
  for (const revision of revisions.filter(isSpanList)) {
    if (parentsOf(listOf(revision, contents)).some((parent) => gone.has(parent)))
      revision.withheld ??= "it points into withheld text";
  }
}

export function findSecrets(revisions: readonly EntryRevision[], contents: WrittenContents): void {
  const kept = revisions.filter(({ withheld }) => !withheld);
  const cutTexts = new Map<string, { before: Uint8Array; after: Snapshot }>();
  for (const revision of kept.filter((each) => !isSpanList(each))) {
    const { entry } = revision;
    const { content, original, merkle } = entry;
    if (content && merkle) {
      const set = recutSet({ ...entry, content }, contents);
      if (set) Object.assign(revision, { content: set.list, beside: set.content });
      if (set) merkle.root = set.root;
      continue;
    }
    revision.content = contents.recut(entry);
    if (original) revision.beside = recutOriginal(original, contents);
    if (revision.content && "bytes" in revision.content && kept.some(isSpanList))
      cutTexts.set(entry.digest, { before: contents.read(entry), after: revision.content as Snapshot });
  }
  // Lists of spans come last, as they quote their parents' final bytes.
  for (const revision of kept.filter(isSpanList))
    revision.content = recutSpanList(revision.entry, listOf(revision, contents), cutTexts, contents);
}

function listOf({ entry }: EntryRevision, contents: WrittenContents): SpanList {
  return JSON.parse(contents.read(entry).toString());
}

function recutOriginal(original: Kept, contents: WrittenContents): HashedContent | undefined {
  const before = contents.read(original);
  const bytes = mask(before, contents.secrets.findKnown(before));
  return before.equals(bytes) ? undefined : { bytes, digest: digestBytes(bytes) };
}

/** Cuts the names that the caller chose. A file's name, for one, may be a person's. */
export function cutNames(revisions: readonly EntryRevision[], cut: (text: string) => string): void {
  for (const [i, { entry }] of revisions.entries()) {
    if (entry.label) entry.label = cut(entry.label);
    if (/^(arg\d+|result|http-\d+\.(request|response))$/.test(entry.name)) continue;
    const name = cut(entry.name);
    if (name !== entry.name) Object.assign(entry, { label: entry.label ?? name, name: toPortableName(`${name}-${i}`) });
  }
}

/** Adds the entry's files to the new copy of the run, and points the entry at them. */
export function storeRevision(revision: EntryRevision, stem: string, from: WrittenContents, to: RunFiles): void {
  const { side, entry } = revision;
  const content = revision.content ?? from.unchanged(entry);
  for (const member of ["original", "content"] as const) {
    const kept = entry[member];
    if (kept) entry[member] = to.keep(revision.beside ?? from.unchanged(kept), kept.recipe);
  }
  entry.file = side === "output" ? to.addArtifact(stem, entry.name, content) : to.keep(content, "R1").file;
  entry.digest = content.digest;
  entry.bytes = String(lengthOf(content));
  if (revision.content) entry.cuts = unlessEmpty(revision.content.cuts);
}
