// Opens some files as a pack, a store or runs. Nothing here judges them: check.ts does.

import { type LocatedFolder, locateOffline, type Reader, readOnly, ZipError } from "../../files/index.js";
import { SIGNATURES_FOLDER } from "../../format/index.js";
import { Tracer } from "../../lineage/index.js";
import {
  citedRun,
  type Draw,
  isPack,
  isStore,
  kindOf,
  ownRun,
  readRun,
  readSideFiles,
  readStatement,
  Store,
  type StoredRun,
} from "../../read/index.js";
import { messageOf } from "../../util/index.js";
import { populationAt, type Report, zipReport } from "../../verify/index.js";
import { inQuotes } from "./wording.js";
import { adviceOnFile, adviceOnFolder, assertNotPartOfPack, WrongInputError } from "./wrong-input.js";

export interface EvidenceSource {
  /** Absent for the copy that the page carries. */
  name?: string;
  /** The folders to check as runs, if not the whole. */
  runs?: string[];
  /** Ingests from another store, which a page carries beside a store or a pack. */
  sources?: Reader;
  open(): Promise<Reader | File>;
}

export interface Evidence {
  source: EvidenceSource;
  /** `named`: some runs of a store, without its ledger. */
  kind: "run" | "named" | "store" | "pack";
  runs: ShownRun[];
  /** The files, or the verdict on a zip that is refused as a whole. */
  place: LocatedFolder | Report;
  /** A report's copy of the ingests, where they do not lie in a whole store. */
  sourceStore?: Store;
  tracer?: Tracer;
  /** `population` is absent if the ledger does not have the draw's head. */
  draw?: Draw & { population?: number };
}

export interface ShownRun {
  /** Its folder's name, or for a run by itself its recorded id. */
  id: string;
  cited?: true;
  /** Absent if it has no record that can be read. */
  run?: StoredRun;
  /** What the run's signature files claim. Nothing here is verified. */
  signatures: { path: string; key: string; signer?: string }[];
}

export async function openEvidence(source: EvidenceSource): Promise<Evidence> {
  const evidence = await openRunsOf(source);
  const { place, kind } = evidence;
  if ("summary" in place) return evidence;
  if (kind === "run") return { ...evidence, tracer: new Tracer({}) };
  const read = kind === "pack" ? await readStatement(place.files) : undefined;
  const store = new Store(place.files, {
    pack: read && "statement" in read ? read.statement : undefined,
    excerpt: kind !== "store",
  });
  const sources = source.sources && new Store(readOnly(source.sources, "the sources in this page"), { excerpt: true });
  return { ...evidence, sourceStore: kind === "named" ? store : sources, tracer: new Tracer({ store, sources }) };
}

async function openRunsOf(source: EvidenceSource): Promise<Evidence> {
  const place = await placeOf(source);
  if ("summary" in place) return { source, place, kind: "pack", runs: [] };
  const { files } = place;
  const store = new Store(files);
  const inFolders = (ids: string[]): Promise<ShownRun[]> => openRuns(ids, (id) => store.run(id).files);
  if (source.runs) return { source, place, kind: "named", runs: await inFolders(source.runs) };
  if (await isPack(files)) return { source, place, kind: "pack", ...(await openPack(store)) };
  if (await isStore(files)) {
    const ids = await idsIn(store);
    await assertNotPartOfPack(files, source.name, ids);
    return { source, place, kind: "store", runs: await inFolders(ids) };
  }
  if (!(await kindOf(files)))
    throw new WrongInputError(await adviceOnFolder(files, source.name ?? "The copy in this page"));
  const shown = await openRun(source.name ?? "", files);
  // Anyone can rename a folder.
  const id = shown.run?.manifest?.run_id ?? shown.run?.records[0]?.record.run_id ?? shown.id;
  return { source, place, kind: "run", runs: [{ ...shown, id }] };
}

async function placeOf({ open, name = "" }: EvidenceSource): Promise<LocatedFolder | Report> {
  try {
    const given = await open();
    const found = await locateOffline(given);
    if ("file" in found) throw new WrongInputError(await adviceOnFile(given as File));
    return found;
  } catch (error) {
    if (error instanceof WrongInputError) throw error;
    const report = error instanceof ZipError ? zipReport(error) : undefined;
    if (report?.summary.result === "FAIL") return report;
    const advice =
      "If it was downloaded only in part, get it again. If it has a password, unpack it and choose the folder.";
    throw new WrongInputError(`${inQuotes(name)} cannot be opened: ${messageOf(error).replace(/\.$/, "")}. ${advice}`);
  }
}

async function openPack({ files: pack, ledger }: Store): Promise<Pick<Evidence, "runs" | "draw">> {
  const read = await readStatement(pack);
  if ("refusal" in read) return { runs: [] };
  const { statement } = read;
  const ids = (members: { id: string }[]): string[] => members.map(({ id }) => id);
  const own = await openRuns(ids(statement.runs), (id) => ownRun(pack, statement, id));
  const cited = await openRuns(ids(statement.cited), (id) => citedRun(pack, id));
  const runs = [...own, ...cited.map((shown): ShownRun => ({ ...shown, cited: true }))];
  if (statement.draw === null) return { runs };
  const { entries } = await ledger.scan();
  return { runs, draw: { ...statement.draw, population: populationAt(entries, statement.draw)?.runs.length } };
}

/** The store's run ids, including those that the ledger names but whose folders are gone. */
async function idsIn(store: Store): Promise<string[]> {
  const ids = new Set((await store.ledger.scan()).entries.keys());
  for (const id of await store.ids()) if (await store.run(id).kind()) ids.add(id);
  return [...ids].sort();
}

async function openRuns(ids: string[], readerOf: (id: string) => Reader): Promise<ShownRun[]> {
  const runs: ShownRun[] = [];
  for (const id of ids) runs.push(await openRun(id, readerOf(id)));
  return runs;
}

async function openRun(id: string, reader: Reader): Promise<ShownRun> {
  const run = await readRun(reader).catch(() => undefined);
  const signatures = (await readSideFiles(reader, SIGNATURES_FOLDER)).flatMap((file) => {
    if ("problem" in file) return [];
    const { key_id, signer } = file.content;
    return { path: file.path, key: String(key_id), signer: typeof signer === "string" ? signer : undefined };
  });
  return { id, run: run?.records.length ? run : undefined, signatures };
}
