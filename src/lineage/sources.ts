// From the digests that a run used to the documents that they are chunks of.
import { compareCodePoints, groupBy } from "../util/index.js";
import type { ChunkIndex, IndexedChunk, IndexedDocument } from "./chunk-index.js";
import type { RunUses, Use } from "./uses.js";

/** A chunk of a document that a run used. */
export interface Source {
  /** The name that the ingest gave it. */
  document: string;
  /** The digest of the document's text. */
  version: string;
  /** The ingest's id. */
  run: string;
  /** The chunk's place in the document, in bytes. */
  start: number;
  end: number;
  uses: Use[];
  /** Whether the document had changed, and lost this chunk, before the run began. `null` if that cannot be seen. */
  stale: boolean | null;
}

/** A source, with the digest that links the run to it. */
export interface LinkedSource extends Source {
  digest: string;
}

type UsingRun = Pick<RunUses, "id" | "started" | "ended" | "cites">;

/** In order of document and place. */
export async function resolveSources(uses: Omit<RunUses, "claims">, index: ChunkIndex): Promise<LinkedSource[]> {
  const found = uses.digests.size > 0 ? await index.chunks([...uses.digests.keys()]) : [];
  if (found.length === 0) return [];
  const ingests = groupBy(await index.documents([...new Set(found.map(documentOf))]), documentOf);
  const { seesLaterIngests } = await index.scope();
  const sources = [...groupBy(found, ({ digest }) => digest)].flatMap(([digest, holders]) =>
    chooseChunks(uses, holders).map((chunk): LinkedSource => {
      const { document, version, run, start, end } = chunk;
      const stale = seesLaterIngests ? isStale(uses, chunk, holders, ingests.get(document) ?? []) : null;
      return { document, version, run, start, end, uses: uses.digests.get(digest) ?? [], stale, digest };
    }),
  );
  return sources.sort(
    (a, b) =>
      compareCodePoints(a.document, b.document) ||
      a.start - b.start ||
      a.end - b.end ||
      compareCodePoints(a.run, b.run),
  );
}

const documentOf = ({ document }: IndexedDocument): string => document;

function latestFirst(a: IndexedDocument, b: IndexedDocument): number {
  return b.ended - a.ended || b.started - a.started || compareCodePoints(b.run, a.run);
}

/** Among the chunks with one digest, those that are the run's sources: one for each document. */
export function chooseChunks(user: UsingRun, holders: readonly IndexedChunk[]): IndexedChunk[] {
  const named = holders.filter(({ run }) => run === user.id || user.cites.includes(run));
  // An index serves a chunk as soon as it has it, so an ingest counts from its start.
  const eligible =
    named.length > 0 ? named : holders.filter(({ started }) => started <= user.started || started < user.ended);
  const rank = ({ run, started }: IndexedChunk): number => (run === user.id ? 0 : started <= user.started ? 1 : 2);
  const sorted = eligible.toSorted((a, b) => rank(a) - rank(b) || latestFirst(a, b) || a.start - b.start);
  return Array.from(groupBy(sorted, documentOf).values(), ([best]) => best);
}

function isStale(
  user: UsingRun,
  source: IndexedChunk,
  holders: readonly IndexedChunk[],
  ingests: readonly IndexedDocument[],
): boolean {
  const [latest] = ingests.filter(({ ok, ended }) => ok && ended <= user.started).sort(latestFirst);
  if (!latest || latestFirst(latest, source) >= 0) return false;
  const keptVersion = ingests.some(({ run, version }) => run === latest.run && version === source.version);
  return !keptVersion && !holders.some(({ run, document }) => run === latest.run && document === source.document);
}

/** Why the index lacks runs that are, or may be, this run's ingests. */
export async function lostIngests(
  { cites, ended }: Pick<RunUses, "cites" | "ended">,
  index: ChunkIndex,
): Promise<string[]> {
  const reasons = new Map<string, string>();
  for (const id of cites) if (!(await index.holds(id))) reasons.set(id, `the cited run ${id} is not at hand`);
  for (const { id, reason, isIngest } of (await index.scope()).unseen) {
    if (cites.includes(id)) reasons.set(id, `the cited run ${id} ${reason}`);
    else if (beganAfter(id, ended)) continue;
    else reasons.set(id, isIngest ? `the ingest ${id} ${reason}` : `the run ${id}, which may be an ingest, ${reason}`);
  }
  return [...reasons.values()];
}

const ULID_DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/** Of a run that is gone, only the id tells when it began: a ULID starts with its time. */
function beganAfter(id: string, time: number): boolean {
  if (!/^0[0-9A-HJKMNP-TV-Z]{25}$/.test(id)) return false;
  return [...id.slice(0, 10)].reduce((made, digit) => made * 32 + ULID_DIGITS.indexOf(digit), 0) > time;
}

/** Why a chunk that the index lacks may have been ingested all the same. Empty if the index has every ingest. */
export async function missingIngests(uses: Pick<RunUses, "cites" | "ended">, index: ChunkIndex): Promise<string[]> {
  const lost = await lostIngests(uses, index);
  if (lost.length > 0) return lost;
  const { hasIngests, seesLaterIngests } = await index.scope();
  if (!hasIngests) return ["no ingest that names a document is at hand"];
  return seesLaterIngests ? [] : ["the store's other ingests are not at hand"];
}
