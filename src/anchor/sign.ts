import { addNumbered, findNumbered, mapBounded, StoreError, unlessOutage } from "../files/index.js";
import { SIGNATURES_FOLDER } from "../format/index.js";
import { isStoreOrEmpty, locateRun, openStore, type RunHandle } from "../read/index.js";
import { prepareSigner, type SignOptions } from "../record/index.js";
import { messageOf, toUtf8 } from "../util/index.js";
import { verifiedHead } from "./verified.js";

/** The signature of one run's head, and whether it was there already. */
export interface SignResult {
  run: string;
  head: string;
  key_id: string;
  /** Relative to the store's root. */
  file: string;
  /** `present`: the run had this very signature already. */
  status: "added" | "present";
}

/** The signatures of a store's runs, and why any run got none. */
export interface SignAllResult {
  signatures: SignResult[];
  /** Runs that do not verify, and so were not signed. */
  failed: { run: string; reason: string }[];
}

type Signer = ReturnType<typeof prepareSigner>;

/** Verifies a run, in a folder or a bucket, and adds a signature over its head. */
export async function sign(run: string, key: SignOptions): Promise<SignResult> {
  const signer = prepareSigner(key);
  const { store, id } = await locateRun(run);
  return addSignature(store.run(id), await verifiedHead(store, id), signer);
}

/** Signs each closed run of a store that verifies and, if it is sealed, is the run that was sealed. */
export async function signAll(location: string, key: SignOptions): Promise<SignAllResult> {
  const signer = prepareSigner(key);
  const store = await openStore(location);
  const entries = await store.ledger.entries();
  store.ledger.assumeExists();
  async function signOne(id: string): Promise<SignResult | SignAllResult["failed"][number] | undefined> {
    const { sealed, erased } = entries.get(id) ?? {};
    const run = store.run(id);
    if (erased || (await run.kind()) !== "closed") return undefined;
    try {
      // A sealed run that has this signature is not verified again, so that a nightly call stays cheap.
      const isSigned = sealed && (await findNumbered(run.files, SIGNATURES_FOLDER, toUtf8(signer(sealed.head))));
      return await addSignature(run, isSigned ? sealed.head : await verifiedHead(store, id, sealed?.head), signer);
    } catch (error) {
      return unlessOutage({ run: id, reason: messageOf(error) })(error);
    }
  }
  const outcomes = (await mapBounded(await store.ids(), signOne)).flatMap((outcome) => outcome ?? []);
  if (outcomes.length === 0 && !(await isStoreOrEmpty(store.files))) {
    throw new StoreError("no-run", `${location} is no run and holds no closed one. Give a run's folder, or a store.`);
  }
  return { signatures: outcomes.filter((one) => "head" in one), failed: outcomes.filter((one) => "reason" in one) };
}

async function addSignature({ id, files }: RunHandle, head: string, signer: Signer): Promise<SignResult> {
  const text = signer(head);
  const { path, added } = await addNumbered(files, SIGNATURES_FOLDER, toUtf8(text));
  return { run: id, head, key_id: JSON.parse(text).key_id, file: `${id}/${path}`, status: added ? "added" : "present" };
}
