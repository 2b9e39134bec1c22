// Copies the key of an encrypted run to where the other store keeps its keys. It needs no identity.
import { existsSync, realpathSync } from "node:fs";
import {
  type Directory,
  isBucket,
  KEY_SUFFIX,
  Keyring,
  noteIn,
  openDirectory,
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
  const destination = await openDirectory(to, { create: true });
  const remote = new Keyring(target, { keys: to });
  const local = await holderOfKey(source, id);
  const header = await (local ?? remote).header(id);
  if (header === undefined) throw new ReadError("undecryptable", `its key, ${id}${KEY_SUFFIX}, is gone`);
  const isNew = await remote.add(id, header);
  const arrived = await remote.header(id);
  if (!arrived || !openSamePayload(header, arrived)) {
    throw new StoreError("push-conflict", `${to} already has the key of another run ${id}. Nothing was overwritten.`);
  }
  const isShared =
    local &&
    !isBucket(destination) &&
    realpathSync((await local.folder()).location) === realpathSync(destination.location);
  return { isNew, local: isShared ? undefined : local };
}

/** The key is in the store, or in the folder that its recorder named. */
async function holderOfKey(source: Directory, id: string): Promise<Keyring | undefined> {
  const own = new Keyring(source, {});
  if (await own.header(id)) return own;
  const keys = await own.notedLocation();
  return keys !== undefined && existsSync(`${keys}/${id}${KEY_SUFFIX}`) ? new Keyring(source, { keys }) : undefined;
}

/** Either side may have been rekeyed since the last push. */
function openSamePayload(ours: Uint8Array, theirs: Uint8Array): boolean {
  const nonce = noteIn(ours)?.nonce;
  return Buffer.compare(ours, theirs) === 0 || (nonce !== undefined && nonce === noteIn(theirs)?.nonce);
}
