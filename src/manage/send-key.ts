// Copies the key of an encrypted run to where the other store keeps its keys. It needs no identity.
import { existsSync, realpathSync } from "node:fs";
import {
  archiveFile,
  type Directory,
  isBucket,
  KEY_SUFFIX,
  KEYS_FOLDER,
  Keyring,
  openDirectory,
  openSamePayload,
  ReadError,
  StoreError,
} from "../files/index.js";

export interface SentKey {
  /** Whether the key was not there before. */
  isNew: boolean;
  /** Where the local key lies, unless the other store uses that very file. */
  local?: Keyring;
}

/** `to` is where the keys of `target` go. */
export async function sendKey(
  source: Directory,
  target: Directory,
  to: string | undefined,
  id: string,
): Promise<SentKey> {
  if (to === undefined) {
    const advice = "Say where its key goes, with --keys LOCATION or the `keys` of pushTo";
    throw new StoreError("push-conflict", `Run ${id} is encrypted, so it was not pushed. ${advice}.`);
  }
  await openDirectory(to, { create: true });
  const remote = new Keyring(target, { keys: to });
  const local = await holderOfKey(source, id);
  const header = await (local ?? remote).header(id);
  if (header === undefined) throw new ReadError("undecryptable", `its key, ${id}${KEY_SUFFIX}, is gone`);
  const isNew = await remote.add(id, header);
  const arrived = await remote.header(id);
  if (!arrived || !openSamePayload(header, arrived)) {
    throw new StoreError("push-conflict", `${to} already has the key of another run ${id}. Nothing was overwritten.`);
  }
  return { isNew, local: local && (await areOne(local, remote)) ? undefined : local };
}

/** Deletes the keys that a killed removal left in the local store: those whose run is now only in `target`. */
export async function removeStrandedKeys(source: Directory, target: Directory, to: string): Promise<void> {
  const [local, remote] = [new Keyring(source, {}), new Keyring(target, { keys: to })];
  const names = (await source.list(KEYS_FOLDER))?.map(({ name }) => name).filter((name) => name.endsWith(KEY_SUFFIX));
  for (const id of names?.map((name) => name.slice(0, -KEY_SUFFIX.length)) ?? []) {
    if ((await archiveFile(source, id)) || !(await archiveFile(target, id))) continue;
    const [ours, theirs] = [await local.header(id), await remote.header(id)];
    if (ours && theirs && openSamePayload(ours, theirs) && !(await areOne(local, remote))) await local.remove(id);
  }
}

async function areOne(local: Keyring, remote: Keyring): Promise<boolean> {
  const [ours, theirs] = [await local.folder(), await remote.folder()];
  return !isBucket(theirs) && realpathSync(ours.location) === realpathSync(theirs.location);
}

/** The key is in the store, or in the folder that its recorder named. */
async function holderOfKey(source: Directory, id: string): Promise<Keyring | undefined> {
  const own = new Keyring(source, {});
  if (await own.header(id)) return own;
  const keys = await own.notedLocation();
  return keys !== undefined && existsSync(`${keys}/${id}${KEY_SUFFIX}`) ? new Keyring(source, { keys }) : undefined;
}
