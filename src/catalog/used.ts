// The filters `used` and `as`. The catalog says which runs to open, and each run's own files decide.
import { StoreError } from "../files/index.js";
import {
  blindSpots,
  type ChunkIndex,
  chooseChunks,
  type IndexedChunk,
  type IndexedDocument,
  joinIndexes,
  missingIngests,
  type RunUses,
  USES,
  type Use,
  usesOf,
} from "../lineage/index.js";
import { type Filters, openStore, type StoredRun, type Unsearched } from "../read/index.js";
import { groupBy, memoized, quoted } from "../util/index.js";
import { catalogIndex, snapshotIndex } from "./chunk-index.js";
import type { PartReader } from "./part.js";
import type { CatalogSnapshot } from "./snapshot.js";

/** A name may hold an `@` of its own, so a version is only what looks like a digest or its start. */
const WITH_VERSION = /^(.+)@(?:sha256:)?([0-9a-f]{6,64})…?$/is;

/** One value of `used`. */
interface Wanted {
  isIt(ingested: IndexedDocument): boolean;
  /** Whether some ingest at hand has it. */
  isKnown: boolean;
  /** What to tell the user if none has. */
  warning: string | undefined;
  /** Whether those ingests have every chunk of it. An ingest that is lost may have had another version. */
  isWhole: boolean;
  /** For the digest of each of its chunks: every chunk with that digest, in any document. */
  holders: Map<string, IndexedChunk[]>;
}

export class UsedFilter {
  private constructor(
    private readonly wanted: Wanted[],
    private readonly uses: Use[],
    private readonly index: ChunkIndex,
    /** The runs that may have ingested a version of which nothing else is known. */
    private readonly unsearched: Unsearched[],
    /** Whether no run can be ruled out, since the document may have been in an ingest that is not at hand. */
    private readonly isBlind: boolean,
  ) {}

  /** `undefined` if the filters name no document. Call it before any part of the snapshot is opened. */
  static async of(snapshot: CatalogSnapshot, filters: Filters): Promise<UsedFilter | undefined> {
    const [names, uses] = [[filters.used ?? []].flat(), [filters.as ?? []].flat()];
    if (uses.some((use) => !USES.includes(use)))
      throw new StoreError("bad-filter", `A use is one of ${USES.join(", ")}.`);
    if (names.length === 0) return undefined;
    const index = await indexFor(snapshot, filters);
    const wanted: Wanted[] = [];
    for (const name of names) wanted.push(await lookUp(index, name));
    const warnings = wanted.flatMap(({ warning }) => warning ?? []);
    for (const warning of warnings) filters.onWarning?.(warning);
    const isBlind = warnings.length > 0 && (await missingIngests({ cites: [], ended: Infinity }, index)).length > 0;
    const unseen = wanted.every(({ isWhole }) => isWhole) ? [] : (await index.scope()).unseen;
    const unsearched = unseen.map(({ id, reason }) => ({
      id,
      reason: `it may have ingested a version whose users cannot be found: it ${reason}`,
    }));
    return new UsedFilter(wanted, uses, index, unsearched, isBlind);
  }

  /** The lost runs that leave the answer open, other than those that were already named. */
  unsearchedBeside(named: string[]): Unsearched[] {
    const ids = new Set(named);
    return this.unsearched.filter(({ id }) => !ids.has(id));
  }

  /** Gives a test of whether the part's run at some position may pass, or may be in doubt. */
  async shortlist(reader: PartReader): Promise<(position: number) => boolean> {
    const keys = await reader.keys();
    if (!keys || this.isBlind) return () => true;
    const users = this.wanted.map(({ holders }) => keys.runsUsing([...holders.keys()]));
    const cites = await reader.column("cites");
    const citingLost = new Set<string>();
    for (const list of new Set(cites)) if (await this.#lostAmong(JSON.parse(list))) citingLost.add(list);
    return (position) =>
      keys.tracingOf(position) !== "whole" ||
      users.every((runs) => runs.has(position)) ||
      (citingLost.size > 0 && citingLost.has(cites[position] as string));
  }

  /** A string is the reason why the run can be neither found nor ruled out. */
  readonly judge = async (id: string, run: StoredRun): Promise<boolean | string> => {
    const uses = await usesOf(id, run);
    const unmet = this.wanted.filter((wanted) => !this.#used(uses, wanted));
    if (unmet.length === 0) return true;
    const hidden = uses.damage ?? blindSpots(run)[0];
    if (hidden !== undefined || uses.digests.size === 0) return hidden ?? false;
    const lost = await this.#lostAmong(uses.cites);
    if (lost) return `the cited run ${lost} is not at hand`;
    // A chunk of the document that has no earlier ingest may have come from one that is lost.
    const isOrphan = (holders: IndexedChunk[] | undefined): boolean =>
      holders !== undefined && chooseChunks(uses, holders).length === 0;
    const mayBeLost = ({ isKnown, holders }: Wanted): boolean =>
      !isKnown || [...uses.digests.keys()].some((digest) => isOrphan(holders.get(digest)));
    return (unmet.every(mayBeLost) && (await missingIngests(uses, this.index))[0]) || false;
  };

  #used(run: RunUses, { holders, isIt }: Wanted): boolean {
    const uses = [...run.digests].flatMap(([digest, uses]) =>
      holders.has(digest) && chooseChunks(run, holders.get(digest) ?? []).some(isIt) ? uses : [],
    );
    return uses.length > 0 && this.uses.every((use) => uses.includes(use));
  }

  readonly #holds = memoized((id: string) => this.index.holds(id));

  async #lostAmong(cited: string[]): Promise<string | undefined> {
    for (const id of cited) if (!(await this.#holds(id))) return id;
    return undefined;
  }
}

async function indexFor(snapshot: CatalogSnapshot, { sources }: Filters): Promise<ChunkIndex> {
  const other = sources === undefined ? undefined : catalogIndex(await openStore(sources));
  const own = snapshot.only ? catalogIndex(snapshot.store) : await snapshotIndex(snapshot);
  if (other === undefined) return own;
  // Where the ingests are in another store, what the runs' own store lacks is of no concern.
  return { ...joinIndexes(async () => [other, own]), scope: other.scope };
}

async function lookUp(index: ChunkIndex, text: string): Promise<Wanted> {
  // macOS stores a file's name decomposed, and people type it composed.
  const spellings = (name: string): string[] => [...new Set([name, name.normalize("NFC"), name.normalize("NFD")])];
  const split = WITH_VERSION.exec(text);
  const [, name = text, version] = split && (await index.documents(spellings(text))).length === 0 ? split : [];
  const names = spellings(name);
  const isIt = (ingested: IndexedDocument): boolean =>
    names.includes(ingested.document) && ingested.version.startsWith(`sha256:${version?.toLowerCase() ?? ""}`);
  const ingested = await index.documents(names);
  const isKnown = ingested.some(isIt);
  const lack =
    ingested.length > 0
      ? `the version ${version} of ${quoted(name)}. \`stagewire sources RUN\` prints the version that a run used.`
      : `the document ${quoted(text)}. A name must match in letter case too.`;
  const warning = isKnown ? undefined : `No ingest at hand has ${lack}`;
  const chunks = await index.chunks([...new Set(await index.digestsOf(names))]);
  const holders = [...groupBy(chunks, ({ digest }) => digest)].filter(([, each]) => each.some(isIt));
  return { isIt, isKnown, warning, isWhole: isKnown && version !== undefined, holders: new Map(holders) };
}
