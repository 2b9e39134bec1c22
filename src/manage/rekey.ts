// Changes who can open encrypted runs. Only their keys are written again, so a locked store can be rekeyed too.
import { join } from "node:path";
import {
  ageHeader,
  encryptionNoted,
  isBucket,
  mapBounded,
  noteIn,
  type OnProgress,
  parseRecipient,
  ReadError,
  StoreError,
  UNKNOWN_NONCE,
  within,
} from "../files/index.js";
import { kindOf, locateEvidence, type Store } from "../read/index.js";
import { codeOf, compareCodePoints, messageOf } from "../util/index.js";

/** Who can open the runs after `rekey`. */
export interface RekeyOptions {
  /** Public keys of age, `age1…`. They take the place of all earlier ones. */
  to: readonly string[];
  /** Called as the work goes on, with how much is done and how much there is. */
  onProgress?: OnProgress;
}

/** What `rekey` did with each encrypted run. */
export interface RekeyResult {
  rekeyed: string[];
  /** How many had these recipients already. */
  present: number;
  /** Open runs, which will be encrypted to the recipients that they began with. */
  unclosed: string[];
  /** Runs that the identity does not open. */
  unopened: { id: string; reason: string }[];
  /** Runs whose key is damaged or gone. */
  failed: { id: string; reason: string }[];
}

/** Writes the keys of a store, or of one run, for new recipients. Safe to kill and repeat, and to run beside `erase`. */
export async function rekey(location: string, options: RekeyOptions): Promise<RekeyResult> {
  const to = recipientsIn(options.to);
  const { store, only } = await locateEvidence(location);
  const result: RekeyResult = { rekeyed: [], present: 0, unclosed: [], unopened: [], failed: [] };
  const entries = await store.ledger.entries();
  const ids = only ?? (await store.ids());
  const areEncrypted = await mapBounded(ids, async (id) => store.run(id).files.isEncrypted?.());
  if (!areEncrypted.includes(true) && !(await store.keyring.isInUse())) {
    throw new StoreError("no-run", `${location} holds no encrypted run, so there is no key to write.`);
  }
  await store.keyring.assertAtHand();
  await store.keyring.identities();
  // First, so that a kill cannot leave it for the earlier identity alone. The next `seal` builds it again.
  if (!only) await store.keyring.removeCatalog();

  await mapBounded(
    [...ids.entries()],
    async ([index, id]) => {
      // Its tombstone says that it must go, and a backup of the keys may have brought it back.
      if (entries.get(id)?.erased) return store.keyring.remove(id);
      if (!areEncrypted[index] && !isBucket(store.files) && encryptionNoted(join(store.location, id))) {
        return void result.unclosed.push(id);
      }
      if (!areEncrypted[index] && !(await store.run(id).files.isEncrypted?.())) return;
      try {
        if (await rewriteKey(store, id, to)) result.rekeyed.push(id);
        else result.present++;
      } catch (error) {
        if (codeOf(error) === "no-identity") result.unopened.push({ id, reason: messageOf(error) });
        else if (!(error instanceof ReadError)) throw error;
        else if ((await kindOf(within(store.files, id))) !== "erased")
          result.failed.push({ id, reason: error.message });
      }
    },
    options.onProgress,
  );
  return {
    ...result,
    rekeyed: result.rekeyed.sort(compareCodePoints),
    unclosed: result.unclosed.sort(compareCodePoints),
  };
}

function recipientsIn(to: RekeyOptions["to"]): string[] {
  if (!Array.isArray(to) || to.length === 0) throw new StoreError("bad-recipient", "Name at least one recipient.");
  return to.map((given, index) => {
    try {
      return parseRecipient(given).text;
    } catch (error) {
      throw new StoreError("bad-recipient", `Recipient ${index + 1} cannot be used: ${messageOf(error)}.`);
    }
  });
}

/** `false` if the key is for these recipients already, as after a `rekey` that was cut short. */
async function rewriteKey({ keyring }: Store, id: string, to: string[]): Promise<boolean> {
  const header = await keyring.header(id);
  const note = header && noteIn(header);
  const isDone = note?.to.join() === to.join();
  const fileKey = await keyring.fileKey(id).catch((error: unknown) => {
    if (!(isDone && codeOf(error) === "no-identity")) throw error;
  });
  // A key that is done is still put in its own place, which removes any earlier version that a kill left.
  const next = fileKey && !isDone ? ageHeader(fileKey, to, note?.nonce ?? UNKNOWN_NONCE) : header;
  await keyring.replace(id, next as Uint8Array);
  return !isDone;
}
