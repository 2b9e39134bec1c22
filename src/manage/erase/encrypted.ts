// An encrypted run is erased by deleting its key, so an erasure must be sure that it has the right keys.
import { KEYS_FOLDER, mapBounded, StoreError, unlessReadError } from "../../files/index.js";
import type { Store } from "../../read/index.js";

/** Those of the chosen runs that are encrypted. Throws, before anything is erased, if the keys or the identity are amiss. */
export async function encryptedAmong(store: Store, ids: readonly string[]): Promise<string[]> {
  const { keyring } = store;
  const areEncrypted = await mapBounded(ids, async (id) => store.run(id).files.isEncrypted?.());
  const encrypted = ids.filter((_, at) => areEncrypted[at]);
  if (encrypted.length === 0 && !(await keyring.isInUse())) return [];
  await keyring.assertAtHand();
  await keyring.identities();
  const areKeyless = await mapBounded(encrypted, async (id) => {
    // An erasure that has its tombstone is finished with any identity, as a backup may hold a key for an earlier one.
    if ((await store.ledger.entry(id)).erased) return false;
    if (!(await keyring.header(id))) return true;
    await keyring.fileKey(id).catch(unlessReadError);
    return false;
  });
  if (areKeyless.includes(true) && !(await areItsKeys(store))) {
    const { location } = await keyring.folder();
    throw new StoreError("no-keys", `${location} has no key of this store, so nothing was erased. Check --keys.`);
  }
  return encrypted;
}

/** A run whose key was lost can be erased, but another store's keys must not pass for that. */
async function areItsKeys(store: Store): Promise<boolean> {
  const { keyring } = store;
  const expected = (await keyring.notedLocation()) ?? `${store.location}/${KEYS_FOLDER}`;
  if ((await keyring.folder()).location === expected) return true;
  for (const id of await store.ids()) if (await keyring.header(id)) return true;
  return false;
}
