// Shows each packed run of a store as the folder `ID/`, so that nothing above knows of two forms.
// The real folder of that name holds what came after the archive: signatures, anchors, or the mark of an erasure.
import { ANCHORS_FOLDER, ERASED_FILE, SIGNATURES_FOLDER } from "../../format/index.js";
import { Semaphore } from "../pool.js";
import {
  type Directory,
  type FolderEntry,
  isBucket,
  isMissing,
  piecesOf,
  ReadError,
  unlessReadError,
} from "../reader.js";
import { isLitter } from "../tree.js";
import { ArchiveCache } from "./cache.js";
import { ARCHIVE_SUFFIX, canBePacked, idOfArchive } from "./names.js";
import { type Archive, openArchive } from "./reader.js";

const BESIDE = new Set([SIGNATURES_FOLDER, ANCHORS_FOLDER, ERASED_FILE]);
const FORMS = [ARCHIVE_SUFFIX.compressed, ARCHIVE_SUFFIX.plain];
/** Bounds the memory that archives take while they are opened. */
const OPENED_AT_ONCE = 4;

/** Whether a folder with these entries may lie beside an archive. Any other is taken for what it is. */
export function isBesideArchive(entries: FolderEntry[] = []): boolean {
  return entries.every(({ name }) => BESIDE.has(name) || name.startsWith(".") || isLitter(name));
}

/** It remembers the archives that it opened last, so make one for each task. */
export function withPackedRuns(store: Directory): Directory {
  const cache = new ArchiveCache();
  const turns = new Semaphore(OPENED_AT_ONCE);

  /** `listed` saves asking for the entries of the real folder again. */
  async function opened(id: string, listed?: FolderEntry[]): Promise<Archive | undefined> {
    if (!canBePacked(id)) return undefined;
    return cache.get(id, async () => {
      const entries = listed ?? (await store.list(id).catch(unlessReadError));
      if (!isBesideArchive(entries) || entries?.some(isMark)) return undefined;
      return turns.take(() => firstFound(store, id, (name) => openArchive(store, name)));
    });
  }

  /** Where a file is: in its run's archive, or else in the store itself. */
  async function find(path: string): Promise<[reader: Archive["files"], path: string]> {
    const [id, inner] = split(path);
    const archive = inner === "" || inner === ERASED_FILE ? undefined : await opened(id);
    const isInside = archive && (!BESIDE.has(split(inner)[0]) || archive.sizes.some((file) => file.path === inner));
    return isInside ? [archive.files, inner] : [store, path];
  }

  async function listRun(id: string): Promise<FolderEntry[] | undefined> {
    const entries = await store.list(id);
    if (!canBePacked(id) || !isBesideArchive(entries)) return entries;
    if (entries?.some(isMark)) {
      // An erasure that is not finished must show.
      const name = await archiveFile(store, id);
      return name === undefined ? entries : [...entries, { name, folder: false }];
    }
    return merged(await (await opened(id, entries ?? []))?.files.list(""), entries);
  }

  return {
    location: store.location,
    read: (path, maxBytes) => find(path).then(([reader, inner]) => reader.read(inner, maxBytes)),
    digest: (path) => find(path).then(([reader, inner]) => reader.digest(inner)),
    async *stream(path) {
      yield* piecesOf(...(await find(path)));
    },

    async list(path) {
      const [id, inner] = split(path);
      if (path === "") return withFoldersOfArchives(await store.list(""));
      if (inner === "") return listRun(id);
      const archive = await opened(id);
      if (archive && !BESIDE.has(inner)) return archive.files.list(inner);
      return merged(await archive?.files.list(inner), await store.list(path));
    },

    eachEntry:
      store.eachEntry &&
      ((visit) =>
        store.eachEntry?.((entry) => {
          visit(entry);
          const id = entry.folder ? undefined : idOfArchive(entry.name);
          if (id !== undefined) visit({ name: id, folder: true });
        })),

    async walk(folder) {
      const [id, inner] = split(folder);
      const prefix = inner && `${inner}/`;
      const inside = ((await opened(id))?.sizes ?? []).filter(({ path }) => path.startsWith(prefix));
      const files = inside.map(({ path, bytes }) => ({ path: path.slice(prefix.length), bytes }));
      return [...new Map([...(await store.walk(folder)), ...files].map((file) => [file.path, file])).values()];
    },

    async create(path, content) {
      const [id, inner] = split(path);
      if (!BESIDE.has(split(inner)[0])) cache.forget(idOfArchive(path) ?? id);
      else if ((await find(path))[0] !== store) return false;
      return store.create(path, content);
    },

    async remove(path, except) {
      // Only a disk has a journal or a draft. A folder with such a name is another run.
      const suffixes = isBucket(store) ? FORMS : Object.values(ARCHIVE_SUFFIX);
      for (const suffix of canBePacked(path) ? suffixes : []) {
        if (!(await store.list(path + suffix).catch(unlessReadError))) await store.remove(path + suffix);
      }
      await store.remove(path, except);
      cache.forget(path);
    },

    async lockOn(path, except) {
      let lock = await store.lockOn?.(path, except);
      for (const suffix of canBePacked(path) ? FORMS : []) lock ??= await store.lockOn?.(path + suffix);
      return lock;
    },

    archiveOf: (id) =>
      opened(id).then(
        (archive) => archive?.name,
        (error) => unlessReadError(error) ?? archiveFile(store, id),
      ),
  };
}

/** The name of the run's archive, found without opening it. */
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

function split(path: string): [first: string, rest: string] {
  const slash = path.indexOf("/");
  return slash < 0 ? [path, ""] : [path.slice(0, slash), path.slice(slash + 1)];
}

function isMark({ name }: FolderEntry): boolean {
  return name === ERASED_FILE;
}

function merged(first: FolderEntry[] | undefined, second: FolderEntry[] | undefined): FolderEntry[] | undefined {
  if (!first || !second) return first ?? second;
  return [...new Map([...second, ...first].map((entry) => [entry.name, entry])).values()];
}

/** The files stay listed, so that nothing is hidden from a check that accounts for each. */
function withFoldersOfArchives(entries: FolderEntry[] | undefined): FolderEntry[] | undefined {
  const ids = entries?.flatMap(({ name, folder }) => (folder ? [] : (idOfArchive(name) ?? [])));
  return ids?.length
    ? merged(
        entries,
        ids.map((name) => ({ name, folder: true })),
      )
    : entries;
}
