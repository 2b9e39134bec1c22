// The numbered files of `anchors/` and `signatures/`, which are only ever added to.

import { digestBytes, ERASED_FILE, isNumberedName } from "../format/index.js";
import { codeOf } from "../util/index.js";
import { unlessOutage } from "./errors.js";
import { type Directory, ReadError, type Reader } from "./reader.js";

type Numbered = { path: string; added: boolean };

/** The files of `anchors/` or `signatures/`, in the order of their numbers. */
export async function numberedFiles(reader: Reader, folder: string): Promise<{ number: number; path: string }[]> {
  return ((await reader.list(folder)) ?? [])
    .filter(({ name }) => isNumberedName(name))
    .map(({ name }) => ({ number: Number.parseInt(name, 10), path: `${folder}/${name}` }))
    .sort((a, b) => a.number - b.number);
}

/**
 * Adds the next free `N.json` to a folder such as `ID/anchors`, unless one there has the same bytes. If the run is
 * erased meanwhile, nothing is left of the file, and that is a `ReadError`.
 */
export async function addNumbered(store: Directory, folder: string, bytes: Uint8Array): Promise<Numbered> {
  const [adding] = await Promise.allSettled([addNext(store, folder, bytes)]);
  const run = folder.slice(0, folder.lastIndexOf("/"));
  const mayHaveRaced = adding.status === "rejected" || adding.value.added;
  if (mayHaveRaced && (await store.digest(`${run}/${ERASED_FILE}`).catch(unlessOutage(undefined)))) {
    await sweepErased(store, run);
    throw new ReadError("missing", `run ${run} was erased meanwhile`);
  }
  if (adding.status === "rejected") throw adding.reason;
  return adding.value;
}

/** Removes all of a run but the mark of its erasure. A sealer or signer may be adding a file as it goes. */
export async function sweepErased(store: Directory, id: string, tries = 5): Promise<void> {
  try {
    await store.remove(id, ERASED_FILE);
  } catch (error) {
    if (codeOf(error) !== "ENOTEMPTY" || tries === 1) throw error;
    await sweepErased(store, id, tries - 1);
  }
}

/** The path of the file there that has these bytes. */
export async function findNumbered(store: Reader, folder: string, bytes: Uint8Array): Promise<string | undefined> {
  return sameAmong(store, await numberedFiles(store, folder), bytes);
}

async function sameAmong(store: Reader, files: { path: string }[], bytes: Uint8Array): Promise<string | undefined> {
  for (const { path } of files) if ((await store.digest(path)).digest === digestBytes(bytes)) return path;
  return undefined;
}

async function addNext(store: Directory, folder: string, bytes: Uint8Array): Promise<Numbered> {
  let tried = 0;
  for (;;) {
    const files = await numberedFiles(store, folder);
    const same = await sameAmong(store, files, bytes);
    if (same) return { path: same, added: false };
    tried = Math.max(tried, files.at(-1)?.number ?? 0) + 1;
    const path = `${folder}/${tried}.json`;
    if (await store.create(path, bytes)) return { path, added: true };
  }
}
