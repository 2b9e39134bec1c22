// Which run, or which store, a location means.

import {
  type AnyLocation,
  type Directory,
  isLocation,
  isMissing,
  type LocatedFolder,
  locate,
  openStore,
  ReadError,
  type Reader,
  readOnly,
  StoreError,
  unlessOutage,
  within,
  withPaths,
} from "../files/index.js";
import { isRunName, LEDGER_FOLDER } from "../format/index.js";
import { RUNS_FOLDER, readStatement } from "./pack.js";
import { asStore } from "./pack-views.js";
import { withProofs } from "./proofs.js";
import { readManifest } from "./run.js";
import { kindOf } from "./store.js";

export interface StorePlace {
  store: Directory;
  id?: undefined;
  /** Of a pack: the runs that it holds. Its ledger names others too. */
  only?: string[];
}

export interface RunPlace {
  /** The folder that holds it. For a run that stands alone, one that holds nothing else. */
  store: Directory;
  /** Its name in that folder. */
  id: string;
  reader: Reader;
}

/** A run, if that is what lies at `location`; else a store, or a pack as one. */
export async function locateEvidence(location: AnyLocation): Promise<RunPlace | StorePlace> {
  const place = await folderAt(location);
  if (place === undefined) {
    throw new StoreError("no-store", `There is no folder ${nameOf(location)}. Give the folder that holds the runs.`);
  }
  return evidenceAt(place);
}

/** A run's folder or manifest, or a pack of one run. */
export async function locateRun(location: AnyLocation): Promise<RunPlace> {
  const place = await folderAt(location);
  const found = place && (await evidenceAt(place));
  if (found?.id !== undefined) return found;
  const [id, ...others] = found?.only ?? [];
  if (found && id !== undefined && others.length === 0) return { ...found, id, reader: within(found.store, id) };
  await place?.files.list("").catch((cause: unknown) => {
    if (!(cause instanceof ReadError)) throw cause;
    throw new StoreError("no-run", `No run can be read at ${nameOf(location)}: ${cause.message}.`, { cause });
  });
  const example = id === undefined ? "runs/RUN_ID" : `${nameOf(location)}/${RUNS_FOLDER}/${id}`;
  throw new StoreError("no-run", `There is no run at ${nameOf(location)}. Give a run's folder, such as ${example}.`);
}

/** For work on a whole store, where one run's folder is an easy mistake. */
export async function locateStore(location: AnyLocation): Promise<StorePlace> {
  const found = await locateEvidence(location);
  if (found.id !== undefined) throw oneRun(nameOf(location));
  return found;
}

/** A store that is to be changed, so on disk or in a bucket. */
export async function openWholeStore(location: string, options?: { create?: boolean }): Promise<Directory> {
  const store = await openStore(location, options);
  if (await isRun(store)) throw oneRun(location);
  return store;
}

/** The store that holds a run, where its ledger and the runs that it cites may be. */
export async function storeAround(run: LocatedFolder): Promise<Directory | undefined> {
  const parent = await run.parent();
  return parent && (await storeAt(parent)).store;
}

async function folderAt(location: AnyLocation): Promise<LocatedFolder | undefined> {
  if (!isLocation(location)) {
    throw new StoreError(
      "bad-location",
      "A location is a path, an s3:// address, a Blob or a Reader. For a run's result, give its `dir`.",
    );
  }
  const found = await locate(location).catch((error: unknown) => {
    if (!isMissing(error)) throw error;
  });
  return found && "files" in found ? withProofs(found) : undefined;
}

async function evidenceAt(place: LocatedFolder): Promise<RunPlace | StorePlace> {
  const reader = place.files;
  if (!(await isRun(reader))) return storeAt(place);
  const store = await storeAround(place);
  if (store) return { store, id: place.name, reader };
  const recorded = (await readManifest(reader).catch(unlessOutage(undefined)))?.run_id;
  const id = isRunName(recorded) ? recorded : "run";
  return { store: readOnly(holding(id, reader), reader.location), id, reader };
}

async function isRun(folder: Reader): Promise<boolean> {
  // The ledger first, since a store may be very long to list.
  if (await folder.list(LEDGER_FOLDER).catch(unlessOutage(undefined))) return false;
  const kind = await kindOf(folder);
  return kind !== undefined && kind !== "unreadable";
}

/** A pack, or its folder of runs, is seen as the store that it was drawn from. */
async function storeAt(place: LocatedFolder): Promise<StorePlace> {
  const above = place.name === RUNS_FOLDER ? await place.parent() : undefined;
  for (const { files } of above ? [place, above] : [place]) {
    const read = await readStatement(files);
    if ("refusal" in read) continue;
    const { statement } = read;
    return { store: readOnly(asStore(files, statement), files.location), only: statement.runs.map(({ id }) => id) };
  }
  return { store: place.files };
}

/** A folder whose one entry is `run`. */
function holding(id: string, run: Reader): Reader {
  const isInside = (path: string): boolean => `${path}/`.startsWith(`${id}/`);
  const files = withPaths(run, (path) => {
    if (isInside(path)) return path.slice(id.length + 1);
    throw new ReadError("missing", `${path} is missing`);
  });
  const list: Reader["list"] = async (path) =>
    path === "" ? [{ name: id, folder: true }] : isInside(path) ? files.list(path) : undefined;
  return { ...files, list };
}

function nameOf(location: AnyLocation): string {
  return typeof location === "string" ? location : "what was given";
}

function oneRun(location: string): StoreError {
  return new StoreError("no-store", `${location} is one run. Give the store: the folder that holds the runs.`);
}
