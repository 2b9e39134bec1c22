// What a run leaves in its store under other names: its continuations, and renamed copies.

import { mapBounded, unlessOutage } from "../../files/index.js";
import { continuationId } from "../../format/index.js";
import { type RunHandle, readManifest, readRun, type Store, type Unsearched } from "../../read/index.js";
import { codeOf, messageOf } from "../../util/index.js";

/** The runs that have the name of a continuation of one of `ids`, and are not erased. No run is opened. */
export async function continuationsOf(store: Store, ids: readonly string[]): Promise<{ id: string; first: string }[]> {
  if (ids.length === 0) return [];
  const [names, entries, chosen] = [new Set(await store.ids()), await store.ledger.entries(), new Set(ids)];
  const found: { id: string; first: string }[] = [];
  for (const first of ids) {
    for (let number = 1; ; number++) {
      const id = continuationId(first, number);
      if (!names.has(id) && !entries.has(id)) break;
      if (!chosen.has(id) && !entries.get(id)?.erased) found.push({ id, first });
    }
  }
  return found;
}

interface Related {
  /** Their own records show what they are, so they go with the named runs. */
  ids: string[];
  unsearched: Unsearched[];
}

/** The continuations and copies of the runs `named`, apart from those in `judged`. */
export async function relatedRuns(store: Store, named: readonly string[], judged: readonly string[]): Promise<Related> {
  const ids: string[] = [];
  const doubts = new Map<string, string>();
  if (named.length === 0) return { ids, unsearched: [] };
  const doubting = (id: string, what: string) => (error: unknown) => {
    if (codeOf(error) !== "no-identity") unlessOutage(undefined)(error);
    doubts.set(id, `it may be ${what}, but cannot be read: ${messageOf((error as Error).cause ?? error)}`);
  };

  for (const { id, first } of await continuationsOf(store, named)) {
    if (judged.includes(id)) continue;
    const run = await readRun(store.run(id).files).catch(doubting(id, "a continuation"));
    const own = run?.records[0]?.record.stagewire;
    if (own?.continues && own.cites?.[0]?.id === first) ids.push(id);
    else if (run?.records.length === 0) doubts.set(id, "it has the name of a continuation, and no record to judge by");
  }

  const entries = await store.ledger.entries();
  /** The recorded id of each run that is to go, with its head. */
  const going = new Map<string, string | null>();
  for (const name of [...named, ...ids]) {
    const { sealed, erased } = entries.get(name) ?? {};
    const { id = name, head = null } = (await recordedAs(store.run(name)).catch(() => undefined)) ?? {};
    going.set(id, going.get(id) ?? sealed?.head ?? erased?.tombstone.head ?? head);
  }
  // `seal` takes a run only under its own id, so a sealed run is no renamed copy.
  const decided = new Set([...judged, ...ids]);
  const others = (await store.ids()).filter(
    (name) => !decided.has(name) && !entries.get(name)?.erased && (going.has(name) || !entries.has(name)),
  );
  await mapBounded(others, async (name) => {
    const { id, head } = (await recordedAs(store.run(name)).catch(doubting(name, "a renamed copy"))) ?? {};
    if (id === undefined || !going.has(id)) return;
    // Whoever names a copy may want to keep the original.
    if (id === name) doubts.set(name, "what was named is a copy of this run");
    else if (head && head === going.get(id)) ids.push(name);
    else doubts.set(name, `its records have the id ${id} too, with another head`);
  });
  return { ids, unsearched: [...doubts].sort().map(([id, reason]) => ({ id, reason })) };
}

/** The id and head that the run's own files give. It has neither before its first record. */
async function recordedAs({ files }: RunHandle): Promise<{ id?: string; head?: string }> {
  const manifest = await readManifest(files);
  if (manifest?.run_id !== undefined) return { id: manifest.run_id, head: manifest.chain_head };
  return { id: (await readRun(files)).records[0]?.record.run_id, head: manifest?.chain_head };
}
