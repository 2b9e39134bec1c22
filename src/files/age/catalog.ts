// The catalog of a store with encrypted runs holds their tags. So it lies with their keys, and each of its files is an
// age file for the identity that wrote it.

import { digestStream } from "../../format/index.js";
import { concatBytes } from "../../util/index.js";
import { StoreError } from "../errors.js";
import { type Directory, piecesOf, ReadError, tooLarge } from "../reader.js";
import { seekableBytes } from "../seekable.js";
import { ageHeader } from "./header.js";
import type { Keyring } from "./keyring.js";
import { decryptPayload, PayloadEncrypter, plainSizeOf } from "./payload.js";

const CATALOG = /^_catalog(\/|$)/;
const SUFFIX = ".age";
/** The size of a header for one recipient. */
const HEADER_BYTES = 168;

/** `store`, in which the catalog's paths lead to the encrypted catalog once the store has encrypted runs. */
export function withEncryptedCatalog(store: Directory, keyring: Keyring): Directory {
  const encrypted = encryptedCatalog(store, keyring);
  const at = async (path: string): Promise<Directory> =>
    CATALOG.test(path) && (await keyring.isInUse()) ? encrypted : store;
  const { seek, stream } = store;
  return {
    ...store,
    read: async (path, maxBytes) => (await at(path)).read(path, maxBytes),
    list: async (path) => (await at(path)).list(path),
    walk: async (path) => (await at(path)).walk(path),
    create: async (path, ...rest) => (await at(path)).create(path, ...rest),
    remove: async (path, ...rest) => (await at(path)).remove(path, ...rest),
    ...(seek && { seek: async (path) => ((await at(path)).seek as typeof seek)(path) }),
    ...(stream && { stream: (path) => (CATALOG.test(path) ? piecesAt(at(path), path) : stream(path)) }),
  };
}

async function* piecesAt(folder: Promise<Directory>, path: string): AsyncIterable<Uint8Array> {
  yield* piecesOf(await folder, path);
}

function encryptedCatalog(store: Directory, keyring: Keyring): Directory {
  const plainName = (name: string): string => (name.endsWith(SUFFIX) ? name.slice(0, -SUFFIX.length) : name);
  async function folder(): Promise<Directory> {
    await keyring.assertAtHand();
    return keyring.folder();
  }

  /** A catalog for another identity counts as damaged, so the runs' own files answer. */
  async function read(path: string, maxBytes: number): Promise<Uint8Array> {
    const identities = await keyring.identities();
    const file = await (await folder()).read(path + SUFFIX, 2 * maxBytes + 2 * HEADER_BYTES);
    const fileKey = await identities.fileKeyOf(file.subarray(0, HEADER_BYTES), path);
    if (!fileKey) throw new ReadError("undecryptable", `${path} is encrypted to another identity`);
    const chunks: Uint8Array[] = [];
    for await (const chunk of decryptPayload(fileKey, [file.subarray(HEADER_BYTES)], path)) chunks.push(chunk);
    const bytes = concatBytes(chunks);
    if (bytes.length > maxBytes) throw tooLarge(path, bytes.length, maxBytes);
    return bytes;
  }

  return {
    location: store.location,
    read,
    digest: (path) => digestStream(piecesOf({ ...store, read, stream: undefined }, path)),
    seek: async (path) => seekableBytes(await read(path, Infinity)),

    async list(path) {
      // A plain catalog from before the first encrypted run shows too, so that `erase` finds that there is one.
      const entries = (await (await folder()).list(path)) ?? (path.includes("/") ? undefined : await store.list(path));
      return entries?.map((entry) => ({ ...entry, name: plainName(entry.name) }));
    },

    async walk(below) {
      const files = await (await folder()).walk(below);
      return files.map(({ path, bytes }) => ({ path: plainName(path), bytes: plainSizeOf(bytes - HEADER_BYTES) }));
    },

    async create(path, content) {
      const [recipient] = (await keyring.identities()).recipients;
      if (!recipient) throw new StoreError("no-identity", "The catalog needs an X25519 identity, and none was given.");
      await keyring.noteLocation();
      if (await store.list("_catalog")) await store.remove("_catalog");
      const encrypter = new PayloadEncrypter();
      const file = [ageHeader(encrypter.fileKey, [recipient]), encrypter.encrypt(content as Uint8Array, true)];
      return (await folder()).create(path + SUFFIX, concatBytes(file));
    },

    async remove(path) {
      for (const name of [path + SUFFIX, path]) await (await folder()).remove(name);
    },
  };
}
