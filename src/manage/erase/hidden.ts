// Runs that lie in a store, but that no listing shows. An erasure must neither miss nor destroy one unawares.

import { hiddenArchives, idOfArchive, mapBounded, unlessOutage, within } from "../../files/index.js";
import { MANIFEST_FILE, OPEN_FILE, RECORDS_FOLDER } from "../../format/index.js";
import { type Filters, findRun, kindOf, type Store, statedHead, type Unsearched } from "../../read/index.js";

/**
 * The ids that two runs share, of which the erasure would take only one. `chosen` was judged by the run in front, and
 * erasing an id removes both.
 */
export async function sharedIds(
  store: Store,
  chosen: ReadonlySet<string>,
  { filters = {}, before }: { filters?: Filters; before?: Date },
): Promise<Unsearched[]> {
  async function judge(id: string): Promise<Unsearched[]> {
    if ((await store.ledger.entry(id)).erased) return [];
    for (const { name, files } of await hiddenArchives(store.files, id, store.keyring)) {
      const head = await statedHead(files);
      if (head !== null && head === (await statedHead(store.run(id).files))) continue;
      const [found] = await findRun({ files, store }, { id, present: true }, filters);
      const mayPass = found !== undefined && !(before && new Date(found.listed.ended ?? Number.NaN) >= before);
      // An archive with no head is what a backup kept of the same run while it was open.
      if (chosen.has(id) ? head !== null && !mayPass : mayPass) {
        return [{ id, reason: `${name} holds another run with this id. Move one of the two to another store` }];
      }
    }
    return [];
  }
  const [seen, repeated] = [new Set<string>(), new Set<string>()];
  await store.eachName((name) => (seen.has(name) ? repeated : seen).add(name));
  return (await mapBounded([...repeated], judge)).flat();
}

/** The folders that are no runs but have some below them, as when a backup was unpacked into the store. */
export async function foldersOfRuns(store: Store, ids: Iterable<string>): Promise<Unsearched[]> {
  async function judge(id: string): Promise<Unsearched[]> {
    if ((await store.ledger.has(id)) || (await kindOf(within(store.files, id))) || !(await holdsRun(id))) return [];
    return [{ id, reason: "it is a folder with runs of its own. Erase in it too, and move it out of this store" }];
  }
  async function holdsRun(path: string): Promise<boolean> {
    for (const { name, folder } of (await store.files.list(path).catch(unlessOutage(undefined))) ?? []) {
      if ([MANIFEST_FILE, OPEN_FILE, RECORDS_FOLDER].includes(name)) return path.includes("/");
      if (folder ? await holdsRun(`${path}/${name}`) : idOfArchive(name)) return true;
    }
    return false;
  }
  return (await mapBounded([...ids], judge)).flat();
}
