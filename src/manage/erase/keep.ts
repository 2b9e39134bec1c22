// What stops a run from being erased. A tombstone cannot be taken back, so every check comes before it is written.

import { join } from "node:path";
import { isBucket, runOnDisk, StoreError } from "../../files/index.js";
import { ERASED_FILE } from "../../format/index.js";
import type { Store } from "../../read/index.js";
import { parseDuration, quoted } from "../../util/index.js";
import { type AuditPolicy, isHeld } from "../../verify/index.js";
import { readJournal, stateOfWriter } from "../journal.js";
import { endOf } from "./select.js";

/** A writer on another host that has written nothing for this many milliseconds counts as dead. */
const SILENCE = 3_600_000;

/** A run that was chosen for erasure but stays, and why. */
export interface KeptRun {
  id: string;
  /** `hold` and `minRetention` are the policy's. `open`: it is still being written. `locked`: the bucket would refuse. */
  cause: "hold" | "minRetention" | "open" | "locked";
  reason: string;
}

/** A hold that names no run is most likely mistyped, and the run that it was meant for would be destroyed. */
export async function assertHoldsAreKnown(store: Store, { hold = [] }: AuditPolicy): Promise<void> {
  if (hold.length === 0) return;
  const known = new Set(
    [...(await store.ledger.entries()).keys(), ...(await store.ids())].map((id) => id.toLowerCase()),
  );
  const unknown = hold.find((id) => !known.has(id.toLowerCase()));
  if (unknown === undefined) return;
  throw new StoreError(
    "bad-erasure",
    `The policy holds ${quoted(unknown)}, but ${store.location} has no such run, so nothing was erased. ` +
      "Give each run's id by itself, as `stagewire ls` shows it.",
  );
}

export async function whyKept(store: Store, id: string, policy: AuditPolicy): Promise<KeptRun | undefined> {
  const kept = (cause: KeptRun["cause"], reason?: string): KeptRun | undefined =>
    reason ? { id, cause, reason } : undefined;
  return (
    kept("hold", isHeld(policy, id) ? "the policy holds it" : undefined) ??
    kept("minRetention", await tooYoung(store, id, policy)) ??
    kept("open", await stillOpen(store, id)) ??
    kept("locked", await store.run(id).files.lockOn?.("", ERASED_FILE))
  );
}

async function tooYoung(store: Store, id: string, { minRetention }: AuditPolicy): Promise<string | undefined> {
  const { sealed, erased } = await store.ledger.entry(id);
  // An erasure that has its tombstone can only be finished.
  if (minRetention === undefined || erased) return undefined;
  const ended = (await endOf(store, id)) ?? sealed?.batch.time;
  if (Date.now() - Date.parse(ended ?? "") >= parseDuration(minRetention)) return undefined;
  return `the policy keeps runs for ${minRetention}, and ${ended ? `it ended at ${ended}` : "its age cannot be read"}`;
}

/** An open run cannot be erased: its writer would go on adding files after the erasure. */
async function stillOpen(store: Store, id: string): Promise<string | undefined> {
  if (isBucket(store.files)) return undefined;
  const { journal: path } = await runOnDisk(join(store.location, id));
  const journal = readJournal(path);
  const state = journal && stateOfWriter(journal);
  if (!journal || state === "dead") return undefined;
  const { pid, host } = journal.header.writer;
  if (state === "alive") return `process ${pid} is still writing it. Erase it when it has closed`;
  if (Date.now() - Math.max(journal.lastWrite, Date.parse((await endOf(store, id)) ?? "") || 0) > SILENCE)
    return undefined;
  return `process ${pid} on ${host} wrote to it within the hour. If that has ended, run \`stagewire recover --force\` on it first`;
}
