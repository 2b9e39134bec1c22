// Which run, or which store, a location means.

import {
  type AnyLocation,
  type Directory,
  isLocation,
  isMissing,
  type LocatedFolder,
  locate,
  memoryReader,
  openDirectory,
  ReadError,
  type Reader,
  readOnly,
  StoreError,
  unlessOutage,
} from "../files/index.js";
import { isRunName, LEDGER_FOLDER } from "../format/index.js";
import { CITED_FOLDER, RUNS_FOLDER, readStatement } from "./pack.js";
import { kindOf, readManifest } from "./run.js";
import { type AnyRun, RunHandle, Store } from "./store.js";

/** The runs that a location means. */
export interface LocatedRuns {
  store: Store;
  /** Set if the location is one run. */
  run?: RunHandle;
  /** Set if it means only some runs of the store: that one run, or those that a pack was made for. */
  only?: string[];
}

/** A folder, or the inside of a packed run. */
export interface OpenedFolder extends LocatedFolder {
  /** Set if it is a packed run. */
  run?: RunHandle;
}

export interface StoreOptions {
  /** The store is to be changed, so it must be a folder or a bucket. */
  writable?: boolean;
  /** With `writable`: makes the folder if it is not there. */
  create?: boolean;
}

/** Opens a whole store, or a pack as one. Giving one run's folder is an easy mistake, and throws. */
export async function openStore(location: AnyLocation, options: StoreOptions = {}): Promise<Store> {
  if (options.writable) {
    const files = await openDirectory(location as string, options);
    if (!(await isRun(files))) return new Store(files);
  } else {
    const { store, run } = await locateEvidence(location);
    if (!run) return store;
  }
  throw new StoreError("no-store", `${nameOf(location)} is one run. Give the store: the folder that holds the runs.`);
}

/** Opens whichever lies at `location`: a run, a store or a pack. */
export async function locateEvidence(location: AnyLocation): Promise<LocatedRuns> {
  const place = await folderAt(location);
  if (place === undefined) {
    throw new StoreError("no-store", `There is no folder ${nameOf(location)}. Give the folder that holds the runs.`);
  }
  return runsAt(place);
}

/** Opens a run by its folder, archive or manifest, or the only run of a pack. */
export async function locateRun(location: AnyLocation): Promise<RunHandle> {
  const place = await folderAt(location);
  const found = place && (await runsAt(place));
  if (found?.run) return found.run;
  const [id, ...others] = found?.only ?? [];
  if (found && id !== undefined && others.length === 0) return found.store.run(id);
  await place?.files.list("").catch((cause: unknown) => {
    if (!(cause instanceof ReadError)) throw cause;
    throw new StoreError("no-run", `No run can be read at ${nameOf(location)}: ${cause.message}.`, { cause });
  });
  const example = id === undefined ? "runs/RUN_ID" : `${nameOf(location)}/${RUNS_FOLDER}/${id}`;
  throw new StoreError("no-run", `There is no run at ${nameOf(location)}. Give a run's folder, such as ${example}.`);
}

/** If the location names a packed run, opens it through its store. Any other folder is given as it is. */
export async function openFolder({ packedRun, ...folder }: LocatedFolder): Promise<OpenedFolder> {
  if (packedRun === undefined) return folder;
  const run = (folder.name === RUNS_FOLDER ? await storeAt(folder) : new Store(folder.files)).run(packedRun);
  return { files: run.files, name: packedRun, parent: async () => folder, run };
}

/** Takes a folder to be a run, in the store that lies around it, if any. */
export async function folderAsRun(place: OpenedFolder): Promise<AnyRun> {
  if (place.run) return place.run;
  const parent = await place.parent();
  return new RunHandle(place.name, place.files, parent && (await storeAt(parent)));
}

async function folderAt(location: AnyLocation): Promise<OpenedFolder | undefined> {
  if (!isLocation(location)) {
    throw new StoreError(
      "bad-location",
      "A location is a path, an s3:// address, a Blob or a Reader. For a run's result, give its `dir`.",
    );
  }
  const found = await locate(location).catch((error: unknown) => {
    if (!isMissing(error)) throw error;
  });
  return found && "files" in found ? openFolder(found) : undefined;
}

async function runsAt(place: OpenedFolder): Promise<LocatedRuns> {
  if (!(await isRun(place.files))) {
    const store = await storeAt(place);
    return { store, only: store.pack?.runs.map(({ id }) => id) };
  }
  const { id, files, store } = await folderAsRun(place);
  const run = store ? new RunHandle(id, files, (await packCiting(place)) ?? store) : await loneRun(files);
  return { store: run.store, run, only: [run.id] };
}

/** The pack that holds this run as a cited one, if any. */
async function packCiting(run: LocatedFolder): Promise<Store | undefined> {
  const parent = await run.parent();
  const above = parent?.name === CITED_FOLDER ? await parent.parent() : undefined;
  const store = above && (await storeAt(above));
  return store?.pack?.cited.some(({ id }) => id === run.name) ? store : undefined;
}

/** A run with no folder around it has no name either, so it goes by the id that it recorded. */
async function loneRun(files: Directory): Promise<RunHandle> {
  const recorded = (await readManifest(files).catch(unlessOutage(undefined)))?.run_id;
  const id = isRunName(recorded) ? recorded : "run";
  const nothing = readOnly(memoryReader(new Map()), files.location);
  return new Store(nothing, { lone: { id, files: readOnly(files, files.location) } }).run(id);
}

async function isRun(folder: Reader): Promise<boolean> {
  // The ledger first, since a store may be very long to list.
  if (await folder.list(LEDGER_FOLDER).catch(unlessOutage(undefined))) return false;
  const kind = await kindOf(folder);
  return kind !== undefined && kind !== "unreadable";
}

/** A pack, or its folder of runs, is seen as the store that it was drawn from. */
async function storeAt(place: LocatedFolder): Promise<Store> {
  const above = place.name === RUNS_FOLDER ? await place.parent() : undefined;
  for (const { files } of above ? [place, above] : [place]) {
    const read = await readStatement(files);
    if ("statement" in read) return new Store(readOnly(files, files.location), { pack: read.statement });
  }
  return new Store(place.files);
}

function nameOf(location: AnyLocation): string {
  return typeof location === "string" ? location : "what was given";
}
