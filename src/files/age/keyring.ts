// The keys of a store's encrypted runs. A run's key is the header of its age file, and erasing the run deletes it.
import { randomUUID } from "node:crypto";
import { link, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { fromUtf8, memoized, toUtf8 } from "../../util/index.js";
import { syncFolder } from "../disk.js";
import { StoreError } from "../errors.js";
import { REPLACEMENT_SUFFIX } from "../folder-store.js";
import { decompress } from "../packed/decompress.js";
import { archiveBytes } from "../packed/reader.js";
import type { Directory } from "../reader.js";
import { isBucket, isMissing, ReadError, subdirectory, unlessReadError } from "../reader.js";
import type { Seekable } from "../seekable.js";
import { piecesBetween } from "../seekable.js";
import { openDirectory, parseLocation } from "../store.js";
import { currentAccess, type KeyAccess } from "./access.js";
import { noteIn, openSamePayload } from "./header.js";
import { type Identities, nameOfIdentity, readIdentities } from "./identities.js";
import { KEY_SUFFIX, KEYS_FOLDER, KEYS_NOTE_FILE, keysNote } from "./names.js";
import { decryptPayload, plainSizeOf } from "./payload.js";

const MOST_KEY_BYTES = 2 ** 20;

/** A `LocalCopy`. */
interface Copier {
  of(folder: Directory): Directory;
}

export class Keyring {
  readonly #store: Directory;
  readonly #access: KeyAccess;
  readonly #copy: Copier | undefined;
  #hasOpenedRun = false;

  constructor(store: Directory, access = currentAccess(), copy?: Copier) {
    this.#store = store;
    this.#access = access;
    this.#copy = copy;
  }

  /** Where the keys are looked for. */
  readonly folder = memoized(async (): Promise<Directory> => {
    const { keys } = this.#access;
    if (keys === undefined) return subdirectory(this.#store, KEYS_FOLDER);
    const folder = await openDirectory(keys).catch((cause: unknown) => {
      if (!(cause instanceof StoreError && cause.code === "no-store")) throw cause;
      throw new StoreError("no-keys", `There is no folder ${keys}. Give the folder that holds the runs' keys.`);
    });
    return this.#copy?.of(folder) ?? folder;
  });

  readonly identities = memoized(async (): Promise<Identities> => {
    if (this.#access.identity !== undefined) return readIdentities(this.#access.identity);
    const advice = "Give an age identity with --identity FILE or STAGEWIRE_IDENTITY";
    throw new StoreError("no-identity", `${this.#store.location} holds encrypted runs. ${advice}.`);
  });

  /** Where the store says that its keys were put. Anyone may have written that, so only `push` goes by it. */
  readonly notedLocation = memoized(async (): Promise<string | undefined> => {
    const note = await this.#store.read(KEYS_NOTE_FILE, MOST_KEY_BYTES).catch(unlessReadError);
    try {
      return note && String(JSON.parse(fromUtf8(note)).keys);
    } catch {
      return "another place";
    }
  });

  readonly #hasOwnFolder = memoized(async (): Promise<boolean> => {
    // The catalog's folder first, since the keys may be very long to list.
    for (const path of [`${KEYS_FOLDER}/_catalog`, KEYS_FOLDER]) {
      if (await this.#store.list(path).catch(unlessReadError)) return true;
    }
    return false;
  });

  /** Whether the store holds encrypted runs, or has held any. */
  async isInUse(): Promise<boolean> {
    return this.#hasOpenedRun || (await this.notedLocation()) !== undefined || this.#hasOwnFolder();
  }

  /** Throws if the store's keys lie in a place that was not given. Nothing can then be said of a key that is absent. */
  async assertAtHand(): Promise<void> {
    if (this.#access.keys !== undefined) return void (await this.folder());
    const noted = await this.notedLocation();
    if (noted === undefined && (await this.#hasOwnFolder())) return;
    const where = noted === undefined ? `has no folder ${KEYS_FOLDER}` : `its keys were put in ${noted}`;
    const advice = "Say where they are with --keys LOCATION or STAGEWIRE_KEYS";
    throw new StoreError("no-keys", `${this.#store.location} holds encrypted runs, and ${where}. ${advice}.`);
  }

  /** Makes the store say so, if its keys lie outside it. */
  readonly noteLocation = memoized(async (): Promise<void> => {
    const { url } = parseLocation((await this.folder()).location);
    if (url === `${this.#store.location}/${KEYS_FOLDER}` || (await this.notedLocation()) !== undefined) return;
    await this.#store.create(KEYS_NOTE_FILE, toUtf8(keysNote(url)));
  });

  /** The store's own folder comes first, since one task may read several stores with one `keys`. */
  async #folders(): Promise<Directory[]> {
    const hasTwo = this.#access.keys !== undefined && (await this.#hasOwnFolder());
    return [...(hasTwo ? [subdirectory(this.#store, KEYS_FOLDER)] : []), await this.folder()];
  }

  /** The folders to change for this run. One that holds the key of another run with this id is left alone. */
  async #foldersOf(id: string): Promise<Directory[]> {
    const folders = await this.#folders();
    if (folders.length === 1) return folders;
    const [own, given] = await Promise.all(folders.map((folder) => headerIn(folder, id)));
    return own && given && !openSamePayload(own, given) ? folders.slice(0, 1) : folders;
  }

  /** The run's key as it is stored, or `undefined`. */
  async header(id: string): Promise<Uint8Array | undefined> {
    for (const folder of await this.#folders()) {
      const header = await headerIn(folder, id);
      if (header) return header;
    }
    return undefined;
  }

  /** Replaces each copy of the run's key. It brings back none that is deleted meanwhile. */
  async replace(id: string, header: Uint8Array): Promise<void> {
    for (const folder of await this.#foldersOf(id)) {
      if (!folder.replace) throw new StoreError("store-refused", `${folder.location} can only be read.`);
      await folder.replace(id + KEY_SUFFIX, header);
    }
  }

  /** A `StoreError` says nothing about the run. A `ReadError` says that it is lost. */
  async fileKey(id: string): Promise<Uint8Array> {
    const header = await this.header(id);
    if (header === undefined) {
      await this.assertAtHand();
      throw new ReadError("undecryptable", `the key ${id}${KEY_SUFFIX} is gone from ${(await this.folder()).location}`);
    }
    const fileKey = await (await this.identities()).fileKeyOf(header, id + KEY_SUFFIX);
    this.#hasOpenedRun = true;
    if (fileKey) return fileKey;
    const to = noteIn(header)?.to.join(" or ") ?? "another key";
    const given = nameOfIdentity(String(this.#access.identity));
    throw new StoreError("no-identity", `No identity in ${given} opens run ${id}, which is encrypted to ${to}.`);
  }

  /** Whom the run is encrypted to. If its key does not say, those at hand. */
  async recipientsOf(id: string): Promise<string[]> {
    await this.fileKey(id);
    return noteIn((await this.header(id)) ?? new Uint8Array())?.to ?? (await this.identities()).recipients;
  }

  /** The tar inside the run's payload. */
  async unpack(id: string, name: string): Promise<Seekable> {
    const fileKey = await this.fileKey(id);
    const payload = await archiveBytes(this.#store, name);
    const pieces = decryptPayload(fileKey, piecesBetween(payload, 0, payload.size), name);
    return decompress({ size: plainSizeOf(payload.size), pieces }, name, "undecryptable");
  }

  /** `false` if the run has a key here already. */
  async add(id: string, header: Uint8Array): Promise<boolean> {
    const [folder, key] = [await this.folder(), id + KEY_SUFFIX];
    await this.noteLocation();
    if (await headerIn(folder, id)) return false;
    if (isBucket(folder)) return folder.create(key, header);
    // By way of the folder that `remove` sweeps, so that a kill leaves no copy of the key under another name.
    const draft = `${key}${REPLACEMENT_SUFFIX}/${randomUUID()}`;
    try {
      await folder.create(draft, header);
      await link(join(folder.location, draft), join(folder.location, key));
      await syncFolder(folder.location);
      return true;
    } catch (error) {
      if (await headerIn(folder, id)) return false;
      throw error;
    } finally {
      await folder.remove(draft);
      await rmdir(join(folder.location, key + REPLACEMENT_SUFFIX)).catch(() => {});
    }
  }

  /** Why `remove` would be refused, if it would. */
  async lockOn(id: string): Promise<string | undefined> {
    return (await this.folder()).lockOn?.(id + KEY_SUFFIX);
  }

  async removeCatalog(): Promise<void> {
    for (const folder of await this.#folders()) await folder.remove("_catalog");
  }

  /** Deletes the run's key, and any copy in the store's own folder of keys. */
  async remove(id: string): Promise<void> {
    const key = id + KEY_SUFFIX;
    for (const folder of await this.#foldersOf(id)) {
      // In this order, a `replace` that is under way cannot put the key back.
      for (const path of [key, key + REPLACEMENT_SUFFIX, key]) await folder.remove(path);
    }
  }
}

function headerIn(folder: Directory, id: string): Promise<Uint8Array | undefined> {
  return folder
    .read(id + KEY_SUFFIX, MOST_KEY_BYTES)
    .catch((error: unknown) => (isMissing(error) ? undefined : Promise.reject(error)));
}
