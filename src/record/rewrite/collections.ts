// Chunks, claims and sets hold digests of other bytes, so they are made again when those bytes change.
import {
  type ChunkList,
  type ClaimList,
  type Cut,
  digestBytes,
  type Entry,
  halvedDigest,
  type Kept,
  merkleRoot,
  type SetList,
  type StoredSpan,
} from "../../format/index.js";
import type { HashedContent } from "../chain/run-files.js";
import { ByteSink } from "../streams/byte-sink.js";
import { listSnapshot, type Snapshot } from "../value/snapshot.js";
import { type RecutContent, type StoredFile, textsOfValue, type WrittenContents } from "./contents.js";

export type SpanList = ChunkList | ClaimList;

const UNPLACED_CUT: Cut = { reason: "secret" };

function spansOf(list: SpanList): (StoredSpan & { as_split?: string })[] {
  return "chunks" in list ? list.chunks : list.claims.flatMap(({ span }) => span ?? []);
}

/** The digests of the texts that a list points into. */
export function parentsOf(list: SpanList): string[] {
  const document = "chunks" in list ? list.document : undefined;
  return [...spansOf(list).map(({ parent }) => parent), ...(document ? [document.version] : [])];
}

/** `parents` has the texts that were cut, by their old digests. A cut keeps the length, so the offsets still hold. */
export function recutSpanList(
  entry: Entry,
  list: SpanList,
  parents: ReadonlyMap<string, { before: Uint8Array; after: Snapshot }>,
  { secrets }: WrittenContents,
): RecutContent | undefined {
  for (const span of spansOf(list)) {
    const parent = parents.get(span.parent);
    if (parent === undefined) continue;
    const within = (bytes: Uint8Array): Uint8Array => bytes.subarray(Number(span.start), Number(span.end));
    const [before, after] = [within(parent.before), within(parent.after.bytes)];
    if (span.as_split) {
      const splits = (atStart: boolean, atEnd: boolean): boolean =>
        halvedDigest(before, atStart, atEnd) === span.as_split;
      span.as_split = halvedDigest(after, !splits(false, true), !splits(true, false));
    }
    Object.assign(span, { parent: parent.after.digest, digest: digestBytes(after) });
  }
  let cuts = entry.cuts ?? [];
  function cut(text: string): string {
    const cleaned = secrets.cutKnown(text);
    if (cleaned !== text) cuts = [UNPLACED_CUT];
    return cleaned;
  }
  for (const claim of "claims" in list ? list.claims : []) {
    claim.text = cut(claim.text);
    if (claim.reason) claim.reason = cut(claim.reason);
  }
  if ("chunks" in list && list.document) {
    const { name, version } = list.document;
    list.document = { name: cut(name), version: parents.get(version)?.after.digest ?? version };
  }
  const taken = listSnapshot(list, secrets);
  return taken.digest === entry.digest ? undefined : { ...taken, cuts };
}

type SetItem = SetList["items"][number];
type SetEntry = Entry & StoredFile & { content: Kept };

function* itemsOf(entry: SetEntry, contents: WrittenContents): Generator<[SetItem, Buffer]> {
  let start = 0;
  for (const item of (JSON.parse(contents.read(entry).toString()) as SetList).items) {
    yield [item, contents.read({ file: entry.content.file, bytes: item.bytes }, start)];
    start += Number(item.bytes);
  }
}

function someItem(
  entry: SetEntry,
  contents: WrittenContents,
  test: (item: SetItem, bytes: Buffer) => boolean,
): boolean {
  for (const [item, bytes] of itemsOf(entry, contents)) if (test(item, bytes)) return true;
  return false;
}

export function setHoldsWithheld(entry: SetEntry, contents: WrittenContents): boolean {
  if (contents.withheldData.isEmpty) return false;
  return someItem(entry, contents, (item, bytes) =>
    textsOfValue(item, bytes).some((text) => contents.withheldData.covers({ bytes: text, digest: item.digest })),
  );
}

export interface RecutSet {
  list: RecutContent;
  content: HashedContent;
  root: string;
}

export function recutSet(entry: SetEntry, contents: WrittenContents): RecutSet | undefined {
  const changes = (item: SetItem, bytes: Buffer): boolean => contents.recutValue(item, bytes).digest !== item.digest;
  if (!someItem(entry, contents, changes)) return undefined;
  const sink = new ByteSink({ openSpool: () => contents.openSpool() });
  const items = Array.from(itemsOf(entry, contents), ([item, before]) => {
    const { bytes, digest } = contents.recutValue(item, before);
    sink.write(bytes);
    return { ...item, bytes: String(bytes.length), digest };
  });
  return {
    list: { ...listSnapshot({ items }, contents.secrets), cuts: [UNPLACED_CUT] },
    content: sink.finish() as HashedContent,
    root: merkleRoot(items.map(({ digest }) => digest)),
  };
}
