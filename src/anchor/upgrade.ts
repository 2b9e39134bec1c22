// Finishing OpenTimestamps proofs once their calendar has put them in a block.

import { bytesToHex } from "@noble/hashes/utils.js";
import { mapBounded, type OnProgress } from "../files/index.js";
import { locateEvidence, type Store } from "../read/index.js";
import { codeOf, messageOf } from "../util/index.js";
import {
  attestationsOf,
  BLOCK_TIME_SLACK,
  checkOpenTimestamps,
  formatInstant,
  formatOts,
  METHODS,
  mergeStamps,
  parseOts,
  type Roots,
  type Stamp,
} from "../verify/index.js";
import { AnchorError } from "./errors.js";
import { addAnchor, anchorsAt, type StoredAnchor } from "./place.js";
import { fetchCompletion } from "./services/calendar.js";
import { StatusError } from "./services/http.js";
import { checkedTimeout, publicAddress, serviceUrl } from "./services/service.js";

/** Which OpenTimestamps calendars `upgrade` may ask. */
export interface UpgradeOptions {
  /** The calendars that may be asked. A calendar that only a proof names is never contacted. */
  calendars: readonly string[];
  /** As in `Roots`. A finished proof states its block's time, so it is stored only once it checks against a header. */
  bitcoinHeaders?: Roots["bitcoinHeaders"];
  /** For each call, in milliseconds. 30,000 by default. */
  timeout?: number;
  /** Called as the work goes on, with how much is done and how much there is. */
  onProgress?: OnProgress;
}

/** What became of one pending proof. Paths are relative to the store's root. */
export type UpgradeOutcome = { pending: string; calendar: string } & Upgraded;

type Upgraded =
  | { status: "added"; file: string; block: number }
  | { status: "needs-header"; block: number }
  | { status: "pending" | "calendar-not-named" }
  | { status: "failed"; error: string };

interface Pending {
  folder: string;
  anchor: StoredAnchor;
  root: Stamp;
  calendar: string;
  /** The node of the proof that holds the calendar's pending attestation. */
  stamp: Stamp;
}

/** What became of each OpenTimestamps proof. */
export interface UpgradeResult {
  proofs: UpgradeOutcome[];
}

/** Asks the calendars to finish each pending proof of a run or a store. A finished proof is stored as a new file. */
export async function upgrade(location: string, options: UpgradeOptions): Promise<UpgradeResult> {
  const timeout = checkedTimeout(options.timeout);
  const named = new Map(options.calendars.map(serviceUrl).map((url) => [publicAddress(url), url]));
  const { store, run } = await locateEvidence(location);
  const folders = run ? [run.id] : await foldersOf(store);
  const waiting = await mapBounded(folders, (folder) => pendingIn(store, folder), options.onProgress);
  const proofs: UpgradeOutcome[] = [];
  for (const pending of waiting.flat()) {
    const calendar = publicAddress(pending.calendar);
    const url = named.get(calendar);
    const outcome: Upgraded = url
      ? await finish(store, pending, url, { ...options, timeout })
      : { status: "calendar-not-named" };
    proofs.push({ pending: pending.anchor.file, calendar, ...outcome });
  }
  return { proofs };
}

async function foldersOf(store: Store): Promise<string[]> {
  return [...(await store.ledger.batches()).map(({ folder }) => folder), ...(await store.ids())];
}

/** The pending attestations that no proof in this folder has yet extended to a Bitcoin block. */
async function pendingIn(store: Store, folder: string): Promise<Pending[]> {
  const proofs = (await anchorsAt({ store, folder })).filter(({ method }) => method === METHODS.opentimestamps);
  const promises = proofs.flatMap((anchor) => {
    const root = parseProof(anchor);
    return attestationsOf(root).flatMap(({ calendar, stamp }) =>
      calendar ? { folder, anchor, root, calendar, stamp } : [],
    );
  });
  const kept = new Set(
    promises.filter(({ stamp }) => blockOf(stamp) !== undefined).map(({ stamp }) => bytesToHex(stamp.message)),
  );
  return promises.filter(({ stamp }) => !kept.has(bytesToHex(stamp.message)));
}

function parseProof({ proof, file }: StoredAnchor): Stamp {
  try {
    return parseOts(proof);
  } catch (cause) {
    throw new AnchorError("not-verified", `The proof in ${file} cannot be read: ${messageOf(cause)}.`, { cause });
  }
}

function blockOf(stamp: Stamp): number | undefined {
  return attestationsOf(stamp).find(({ height }) => height !== undefined)?.height;
}

async function finish(
  store: Store,
  pending: Pending,
  calendar: URL,
  { timeout, bitcoinHeaders }: UpgradeOptions & { timeout: number },
): Promise<Upgraded> {
  const { folder, anchor, root, stamp } = pending;
  try {
    const rest = await fetchCompletion(calendar, stamp.message, timeout);
    const block = blockOf(rest);
    if (block === undefined) return { status: "pending" };
    mergeStamps(stamp, rest);
    const proof = formatOts(root);
    const verdict = checkOpenTimestamps(proof, root.message, { bitcoinHeaders });
    if (verdict.result === "FAIL") return { status: "failed", error: verdict.detail };
    if (verdict.result !== "PASS") return { status: "needs-header", block };
    const asserted_time = formatInstant(verdict.existedBy - BLOCK_TIME_SLACK);
    return { status: "added", file: await addAnchor({ store, folder }, { ...anchor, proof, asserted_time }), block };
  } catch (error) {
    if (error instanceof StatusError && error.status === 404) return { status: "pending" };
    if (codeOf(error) !== "service-failed") throw error;
    return { status: "failed", error: messageOf(error) };
  }
}
