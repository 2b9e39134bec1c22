// Keeps `push --remove` and `seal` from both taking one run, with no lock that a kill could leave held. Each first
// shows its intent and then looks for the other's, so at least one of them sees the other and gives way. The remover's
// intent is a file in `_leaving/`, and the sealer's is its batch's list.

import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Directory, isBucket } from "../files/index.js";
import { digestBytes, digestHex } from "../format/index.js";
import type { Store } from "../read/index.js";
import { thisWriter, writerState } from "../record/index.js";
import { codeOf } from "../util/index.js";

const FOLDER = "_leaving";
/** A remover that cannot be seen from here counts as dead after this many milliseconds. */
const LIFETIME = 3_600_000;

/** Calls `remove` unless the local ledger has the run or is about to. Returns whether it did. */
export async function unlessSealed(store: Store, id: string, remove: () => Promise<void>): Promise<boolean> {
  const folder = join(store.location, FOLDER);
  const intent = join(folder, `${keyOf(id)}.${randomUUID()}`);
  try {
    announce(folder, intent);
    if (await store.ledger.mayHave(id)) return false;
    await remove();
    return true;
  } finally {
    rmSync(intent, { force: true });
    try {
      rmdirSync(folder);
    } catch {
      // Another remover is still at work.
    }
  }
}

function announce(folder: string, intent: string): void {
  try {
    mkdirSync(folder);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
  try {
    writeFileSync(intent, JSON.stringify(thisWriter()));
  } catch (error) {
    // Another remover has just taken the empty folder away.
    if (codeOf(error) === "ENOENT") announce(folder, intent);
    // On a full disk the file stays empty, and its name is enough.
    else if (!statSync(intent, { throwIfNoEntry: false })) throw error;
  }
}

/** Tells of a run whether it was being removed at the time of this call. */
export function leavingRuns(store: Directory): (id: string) => boolean {
  const folder = join(store.location, FOLDER);
  const names = isBucket(store) ? [] : (unlessGone(() => readdirSync(folder)) ?? []);
  const live = names.filter((name) => unlessGone(() => isLive(join(folder, name))));
  const keys = new Set(live.map((name) => name.split(".")[0]));
  return (id) => keys.size > 0 && keys.has(keyOf(id));
}

function isLive(intent: string): boolean {
  const { mtimeMs } = statSync(intent);
  const remover = readFileSync(intent, "utf8");
  const state = remover.endsWith("}") ? writerState(JSON.parse(remover)) : "elsewhere";
  return state === "alive" || (state === "elsewhere" && Date.now() - mtimeMs < LIFETIME);
}

/** An id may be as long as a file's name can be. */
function keyOf(id: string): string {
  return digestHex(digestBytes(id));
}

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
  }
}
