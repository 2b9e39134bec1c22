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
 * Adds the next free `N.json`, with N above `after`, to the `anchors` or `signatures` of a run or a batch. Nothing is
 * added if a file there has the same bytes. If the run is erased meanwhile, it removes the file and throws.
 */
export async function addNumbered(owner: Directory, folder: string, bytes: Uint8Array, after = 0): Promise<Numbered> {
  const [adding] = await Promise.allSettled([addNext(owner, folder, bytes, after)]);
  const mayHaveRaced = adding.status === "rejected" || adding.value.added;
  if (mayHaveRaced && (await owner.digest(ERASED_FILE).catch(unlessOutage(undefined)))) {
    await sweepErased(owner);
    throw new ReadError("missing", `run ${owner.location.split("/").at(-1)} was erased meanwhile`);
  }
  if (adding.status === "rejected") throw adding.reason;
  return adding.value;
}

/** Removes all of a run but the mark of its erasure. It retries, since a sealer or signer may be adding a file. */
export async function sweepErased(run: Directory, tries = 5): Promise<void> {
  try {
    await run.remove("", ERASED_FILE);
  } catch (error) {
    if (codeOf(error) !== "ENOTEMPTY" || tries === 1) throw error;
    await sweepErased(run, tries - 1);
  }
}

/** The path of the numbered file in `folder` that has these bytes. */
export async function findNumbered(owner: Reader, folder: string, bytes: Uint8Array): Promise<string | undefined> {
  return sameAmong(owner, await numberedFiles(owner, folder), bytes);
}

async function sameAmong(owner: Reader, files: { path: string }[], bytes: Uint8Array): Promise<string | undefined> {
  for (const { path } of files) if ((await owner.digest(path)).digest === digestBytes(bytes)) return path;
  return undefined;
}

async function addNext(owner: Directory, folder: string, bytes: Uint8Array, after: number): Promise<Numbered> {
  let tried = after;
  for (;;) {
    const files = await numberedFiles(owner, folder);
    const same = await sameAmong(owner, files, bytes);
    if (same) return { path: same, added: false };
    tried = Math.max(tried, files.at(-1)?.number ?? 0) + 1;
    const path = `${folder}/${tried}.json`;
    if (await owner.create(path, bytes)) return { path, added: true };
  }
}
