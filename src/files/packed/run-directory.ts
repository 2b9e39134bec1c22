// The files of one run, whether it is a folder or is packed. A packed run is an archive, and perhaps a folder of the
// same name that holds what was added later: signatures, anchors, or the mark of an erasure.

import {
  ANCHORS_FOLDER,
  ERASED_FILE,
  LIMITS,
  MANIFEST_FILE,
  OPEN_FILE,
  RECORDS_FOLDER,
  SIGNATURES_FOLDER,
} from "../../format/index.js";
import { Keyring } from "../age/keyring.js";
import { KEY_SUFFIX } from "../age/names.js";
import { isDenied } from "../errors.js";
import {
  type Directory,
  type FolderEntry,
  isBucket,
  isMissing,
  piecesOf,
  ReadError,
  type Reader,
  subdirectory,
  unlessReadError,
} from "../reader.js";
import { ArchiveCache } from "./cache.js";
import { ARCHIVE_FORMS, ARCHIVE_SUFFIX, canBePacked } from "./names.js";
import { type Archive, archiveBytes, readArchive } from "./reader.js";

const BESIDE = new Set([SIGNATURES_FOLDER, ANCHORS_FOLDER, ERASED_FILE]);
const MARKS_OF_A_RUN = new Set([MANIFEST_FILE, OPEN_FILE, RECORDS_FOLDER]);
const { compressed, plain, encrypted } = ARCHIVE_SUFFIX;
/** On a disk, a final form may take the tar's place between two looks. */
const FORMS_ON_DISK = [compressed, encrypted, plain, compressed, encrypted];

/** Whether a folder leaves the run to the archive of its name. A stray file in it must not hide that archive. */
export function isBesideArchive(entries: FolderEntry[] = []): boolean {
  return !entries.some(({ name }) => MARKS_OF_A_RUN.has(name));
}

export interface RunDirectory extends Directory {
  /** Whether the run's records are in an archive. */
  isPacked?(): Promise<boolean>;
  /** Whether its payload is stored. This needs no key. */
  isEncrypted?(): Promise<boolean>;
  /** The journal of an open run, in either form. Rejects with a `ReadError` if there is none. */
  journal?(): Promise<Uint8Array>;
}

/** The run `id` of the folder `store`. Nothing is read until it is asked for. `remove("")` removes all its forms, and its key. */
export function runDirectory(
  store: Directory,
  id: string,
  cache = new ArchiveCache(),
  keyring = new Keyring(store),
  onlyArchive?: string,
): RunDirectory {
  const folder = subdirectory(store, id);
  const journal = (): Promise<Uint8Array> =>
    folder.read(OPEN_FILE, LIMITS.valueBytes).catch(() => store.read(id + ARCHIVE_SUFFIX.journal, LIMITS.valueBytes));
  if (!canBePacked(id)) return { ...folder, journal };

  const isEncrypted = (): Promise<boolean> => isThere(store, id + encrypted);

  async function open(name: string): Promise<Archive> {
    if (name !== id + encrypted) {
      // Waiting for a bucket takes no turn at unpacking.
      const file = await archiveBytes(store, name);
      return cache.unpacking.take(() => readArchive(file, name, name.endsWith(compressed)));
    }
    if (!(await isEncrypted())) throw new ReadError("missing", `${name} is missing`);
    return cache.unpacking.take(async () => readArchive(await keyring.unpack(id, name), name, false));
  }

  /** `listed` saves listing the folder again. */
  function archive(listed?: FolderEntry[]): Promise<Archive | undefined> {
    return cache.get(id, async () => {
      const entries = listed ?? (await folder.list("").catch(unlessReadError));
      if (!isBesideArchive(entries) || entries?.some(isErasureMark)) return undefined;
      return firstFound(onlyArchive ? [onlyArchive] : namesToTry(store, id), open);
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
    const left = name === undefined || name === id + encrypted ? [] : [{ name, folder: false }];
    // What an open run has lies in clear, even beside a payload.
    for (const other of isBucket(store) ? [] : [id + ARCHIVE_SUFFIX.journal, id + plain, id + ARCHIVE_SUFFIX.draft]) {
      if (other !== name && (await isThere(store, other))) left.push({ name: other, folder: false });
    }
    if ((await keyring.isInUse()) && (await keyring.header(id))) left.push({ name: id + KEY_SUFFIX, folder: false });
    // Without its key a payload holds nothing, and a locked bucket may keep it, with its signatures and anchors.
    return [...(name === id + encrypted ? entries.filter(isErasureMark) : entries), ...left];
  }

  return {
    location: folder.location,
    journal,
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
      const mayStay = path === "" && (await isEncrypted());
      if (mayStay || (path === "" && (await keyring.isInUse()))) await keyring.remove(id);
      const removeFile = async (name: string, spared?: string): Promise<void> => {
        const isOptional = mayStay && except === ERASED_FILE && (name === id || name === id + encrypted);
        if (isOptional && (await store.lockOn?.(name, spared))) return;
        await store.remove(name, spared).catch((error: unknown) => {
          if (!(isOptional && isDenied(error))) throw error;
        });
      };
      // Only a disk has a journal or a draft. A folder with such a name is another run.
      const suffixes = isBucket(store) ? ARCHIVE_FORMS : Object.values(ARCHIVE_SUFFIX);
      for (const suffix of path === "" ? suffixes : []) {
        if (!(await store.list(id + suffix).catch(unlessReadError))) await removeFile(id + suffix);
      }
      await (path === "" ? removeFile(id, except) : folder.remove(path, except));
      cache.forget(id);
    },

    async lockOn(path, except) {
      if (path === "" && (await isEncrypted())) {
        // Deleting the key would get round a hold that the bucket has on the payload.
        return (await store.hasLegalHold?.(id + encrypted)) ? "Object Lock has a legal hold on it" : keyring.lockOn(id);
      }
      let lock = await folder.lockOn?.(path, except);
      for (const suffix of path === "" ? [compressed, plain] : []) lock ??= await store.lockOn?.(id + suffix);
      return lock;
    },

    isEncrypted,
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
  for (const name of namesToTry(store, id)) if (await isThere(store, name)) return name;
  return undefined;
}

/** Each archive with this id that the run's folder, or another archive, is read in place of. */
export async function hiddenArchives(
  store: Directory,
  id: string,
  keyring: Keyring,
): Promise<{ name: string; files: RunDirectory }[]> {
  if (!canBePacked(id)) return [];
  const shown = await archiveOfRun(store, id);
  const hidden: { name: string; files: RunDirectory }[] = [];
  for (const name of ARCHIVE_FORMS.map((suffix) => id + suffix)) {
    if (name === shown || !(await isThere(store, name))) continue;
    const withoutFolder = { ...store, list: async (path: string) => (path === id ? undefined : store.list(path)) };
    hidden.push({ name, files: runDirectory(withoutFolder, id, new ArchiveCache(), keyring, name) });
  }
  return hidden;
}

function isThere(store: Reader, name: string): Promise<boolean> {
  return store.read(name, 0).then(
    () => true,
    (error: unknown) => unlessReadError(error) ?? !isMissing(error),
  );
}

function namesToTry(store: Directory, id: string): string[] {
  return (isBucket(store) ? ARCHIVE_FORMS : FORMS_ON_DISK).map((suffix) => id + suffix);
}

async function firstFound<T>(names: string[], tryFile: (name: string) => Promise<T>): Promise<T | undefined> {
  for (const name of names) {
    try {
      return await tryFile(name);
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
