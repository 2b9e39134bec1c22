// The files of one run, whether it is a folder or is packed. A packed run is an archive, and perhaps a folder of the
// same name that holds what was added later: signatures, anchors, or the mark of an erasure.

import {
  ANCHORS_FOLDER,
  ERASED_FILE,
  MANIFEST_FILE,
  OPEN_FILE,
  RECORDS_FOLDER,
  SIGNATURES_FOLDER,
} from "../../format/index.js";
import {
  type Directory,
  type FolderEntry,
  isBucket,
  isMissing,
  joinPath,
  piecesOf,
  ReadError,
  type Reader,
  subdirectory,
  unlessReadError,
} from "../reader.js";
import { ArchiveCache } from "./cache.js";
import { ARCHIVE_SUFFIX, canBePacked } from "./names.js";
import { type Archive, openArchive } from "./reader.js";

const BESIDE = new Set([SIGNATURES_FOLDER, ANCHORS_FOLDER, ERASED_FILE]);
const MARKS_OF_A_RUN = new Set([MANIFEST_FILE, OPEN_FILE, RECORDS_FOLDER]);
const FORMS = [ARCHIVE_SUFFIX.compressed, ARCHIVE_SUFFIX.plain];

/** Whether a folder leaves the run to the archive of its name. A stray file in it must not hide that archive. */
export function isBesideArchive(entries: FolderEntry[] = []): boolean {
  return !entries.some(({ name }) => MARKS_OF_A_RUN.has(name));
}

export interface RunDirectory extends Directory {
  /** Whether the run's records are in an archive. */
  isPacked?(): Promise<boolean>;
}

/** The run `id` of the folder `store`. Nothing is read until it is asked for. `remove("")` removes both its forms. */
export function runDirectory(store: Directory, id: string, cache = new ArchiveCache()): RunDirectory {
  const folder = subdirectory(store, id);
  const lockOn: Directory["lockOn"] = async (path, except) => store.lockOn?.(joinPath(id, path), except);
  if (!canBePacked(id)) return { ...folder, lockOn };

  /** `listed` saves listing the folder again. */
  function archive(listed?: FolderEntry[]): Promise<Archive | undefined> {
    return cache.get(id, async () => {
      const entries = listed ?? (await folder.list("").catch(unlessReadError));
      if (!isBesideArchive(entries) || entries?.some(isErasureMark)) return undefined;
      return cache.unpacking.take(() => firstFound(store, id, (name) => openArchive(store, name)));
    });
  }

  /** The archive's files if `path` belongs there, or else the folder. */
  async function holderOf(path: string): Promise<Reader> {
    const packed = path === ERASED_FILE ? undefined : await archive();
    const top = path.split("/", 1)[0] as string;
    const mayBeBeside = BESIDE.has(top) || !(await packed?.files.list(""))?.some(({ name }) => name === top);
    return packed && (!mayBeBeside || packed.sizes.some((file) => file.path === path)) ? packed.files : folder;
  }

  async function listTop(): Promise<FolderEntry[] | undefined> {
    const entries = await folder.list("");
    if (!isBesideArchive(entries)) return entries;
    if (!entries?.some(isErasureMark)) return merged(await (await archive(entries ?? []))?.files.list(""), entries);
    // An archive that an erasure has yet to remove must show.
    const name = await archiveFile(store, id);
    return name === undefined ? entries : [...entries, { name, folder: false }];
  }

  return {
    location: folder.location,
    read: async (path, maxBytes) => (await holderOf(path)).read(path, maxBytes),
    digest: async (path) => (await holderOf(path)).digest(path),
    async *stream(path) {
      yield* piecesOf(await holderOf(path), path);
    },

    async list(path) {
      if (path === "") return listTop();
      const packed = await archive();
      if (packed && !BESIDE.has(path))
        return (await holderOf(path)) === folder ? folder.list(path) : packed.files.list(path);
      return merged(await packed?.files.list(path), await folder.list(path));
    },

    async walk(below) {
      const prefix = below && `${below}/`;
      const inside = ((await archive())?.sizes ?? []).filter(({ path }) => path.startsWith(prefix));
      const files = inside.map(({ path, bytes }) => ({ path: path.slice(prefix.length), bytes }));
      return [...new Map([...(await folder.walk(below)), ...files].map((file) => [file.path, file])).values()];
    },

    create: async (path, content) => (await holderOf(path)) === folder && folder.create(path, content),

    async remove(path, except) {
      // Only a disk has a journal or a draft. A folder with such a name is another run.
      const suffixes = isBucket(store) ? FORMS : Object.values(ARCHIVE_SUFFIX);
      for (const suffix of path === "" ? suffixes : []) {
        if (!(await store.list(id + suffix).catch(unlessReadError))) await store.remove(id + suffix);
      }
      await folder.remove(path, except);
      cache.forget(id);
    },

    async lockOn(path, except) {
      let lock = await lockOn(path, except);
      for (const suffix of path === "" ? FORMS : []) lock ??= await store.lockOn?.(id + suffix);
      return lock;
    },

    isPacked: () => archive().then(Boolean, (error: unknown) => unlessReadError(error) ?? true),
  };
}

/** The name of the archive that holds the run, unless the run is a folder or has the mark of an erasure. */
export async function archiveOfRun(store: Directory, id: string): Promise<string | undefined> {
  if (!canBePacked(id)) return undefined;
  const entries = await store.list(id).catch(unlessReadError);
  return isBesideArchive(entries) && !entries?.some(isErasureMark) ? archiveFile(store, id) : undefined;
}

/** The name of the archive with this id, whatever lies beside it. The archive is not opened. */
export async function archiveFile(store: Directory, id: string): Promise<string | undefined> {
  if (!canBePacked(id)) return undefined;
  return firstFound(store, id, async (name) => {
    await store.read(name, 0).catch((error: unknown) => {
      if (isMissing(error) || !(error instanceof ReadError)) throw error;
    });
    return name;
  });
}

async function firstFound<T>(
  store: Directory,
  id: string,
  tryFile: (name: string) => Promise<T>,
): Promise<T | undefined> {
  // On a disk, the compressed file may take the other's place between two looks.
  for (const suffix of isBucket(store) ? FORMS : [...FORMS, ARCHIVE_SUFFIX.compressed]) {
    try {
      return await tryFile(id + suffix);
    } catch (error) {
      if (!isMissing(error)) throw error;
    }
  }
  return undefined;
}

function isErasureMark({ name }: FolderEntry): boolean {
  return name === ERASED_FILE;
}

function merged(first: FolderEntry[] | undefined, second: FolderEntry[] | undefined): FolderEntry[] | undefined {
  if (!first || !second) return first ?? second;
  return [...new Map([...second, ...first].map((entry) => [entry.name, entry])).values()];
}
