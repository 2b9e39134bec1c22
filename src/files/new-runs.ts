// An empty marker for each run that no `seal` has dealt with, so that `seal --new` need not list the store.
import { existsSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isRunName } from "../format/index.js";
import { flushFolder } from "./disk.js";
import { modesIn } from "./modes.js";
import { type Directory, isMissing } from "./reader.js";

const FOLDER = "_new";
/** The first `seal` leaves this. Until then nobody writes markers, so a store that is only pushed from has none. */
const WANTED = `${FOLDER}/_wanted`;
const NOTHING = new Uint8Array();

/** Makes recorders and pushers leave markers from now on. `false` if they were asked before. */
export async function askForMarkers(store: Directory): Promise<boolean> {
  return !(await wantsMarkers(store)) && store.create(WANTED, NOTHING);
}

export function wantsMarkers(store: Directory): Promise<boolean> {
  return store.read(WANTED, 0).then(
    () => true,
    (error: unknown) => (isMissing(error) ? false : Promise.reject(error)),
  );
}

export async function markNew(store: Directory, id: string): Promise<void> {
  await store.create(`${FOLDER}/${id}`, NOTHING);
}

/** The recorder's synchronous `markNew`. It ignores a failure, since a plain `seal` finds a run without a marker. */
export function markNewOnDisk(dir: string, durable: boolean): void {
  const folder = `${dirname(dir)}/${FOLDER}`;
  if (!existsSync(folder)) return;
  try {
    writeFileSync(`${folder}/${basename(dir)}`, NOTHING, { flag: "wx", mode: modesIn(folder).file });
    if (durable) flushFolder(folder);
  } catch {}
}

export async function markedRuns(store: Directory): Promise<string[]> {
  return ((await store.list(FOLDER)) ?? []).map(({ name }) => name).filter(isRunName);
}

export function unmark(store: Directory, id: string): Promise<void> {
  return store.remove(`${FOLDER}/${id}`);
}
