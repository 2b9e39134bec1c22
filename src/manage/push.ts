import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import {
  archiveFile,
  currentAccess,
  type Directory,
  isBucket,
  mapBounded,
  type OnProgress,
  openDirectory,
  parseLocation,
  ReadError,
  removeDrafts,
  runOnDisk,
  Semaphore,
  StoreError,
  within,
} from "../files/index.js";
import { PUSHES_NO_KEYS } from "../format/index.js";
import { kindOf, openStore, Store } from "../read/index.js";
import { codeOf, messageOf } from "../util/index.js";
import { unlessSealed } from "./leaving.js";
import { removeStrandedKeys } from "./send-key.js";
import { RunSender, type SendOutcome } from "./send-run.js";

/** Over all runs, since each upload may hold 8 MiB. */
const UPLOADS_AT_ONCE = 32;

/** Whether `push` removes the local runs that it has shipped. */
export interface PushOptions {
  /** Deletes each local run once it has been read back from the store. A run that a local ledger seals is kept. */
  remove?: boolean;
  /** The folder or `s3://bucket/prefix` for the keys of encrypted runs, which are not pushed without it. */
  keys?: string;
  /** Called as the work goes on, with how much is done and how much there is. */
  onProgress?: OnProgress;
}

/** What `push` did with each local run. */
export interface PushResult {
  /** Runs of which at least one file was sent. */
  pushed: string[];
  /** How many were already there in full. */
  present: number;
  unclosed: string[];
  /** Erased on either side, and so not sent. */
  erased: string[];
  /** Runs that conflict with what is there, or cannot be read. */
  failed: { id: string; reason: string }[];
  /** With `remove`: the local runs that were deleted. */
  removed?: string[];
  /** With `remove`: the local runs that were kept, because the local ledger seals them. */
  kept?: string[];
}

/** For the `push` option of `run`. If it rejects, the run stays on disk for `push` to send later. */
export function pushTo(
  location: string,
  { remove, keys }: Pick<PushOptions, "remove" | "keys"> = {},
): (run: { id: string; dir: string }) => Promise<void> {
  // Parsed here, so that a mistyped location fails at start-up and not after the first run.
  const { url } = parseLocation(location);
  const keysUrl = keys === undefined ? undefined : parseLocation(keys).url;
  let target: Directory | undefined;
  const pushRun = async ({ dir }: { dir: string }): Promise<void> => {
    target ??= await openDirectory(url, { create: true });
    const [source, id] = [await openDirectory(dirname(resolve(dir))), basename(resolve(dir))];
    if (remove) assertApart(source, target);
    const sender = new RunSender({ source, target }, id, keysUrl);
    const outcome = await sender.send();
    if (outcome === "unclosed") throw new StoreError("no-run", `${dir} has no manifest. Only a closed run is pushed.`);
    if (outcome === "erased") throw new StoreError("push-conflict", `Run ${id} was erased, so it is not pushed.`);
    if (remove) await unlessSealed(new Store(source), id, () => sender.removeLocal());
  };
  return Object.assign(pushRun, { [PUSHES_NO_KEYS]: keys === undefined });
}

/** Copies the closed runs in `from`, a local store or one run, to the store `to`. Repeat it to resume. */
export async function push(from: string, to: string, options: PushOptions = {}): Promise<PushResult> {
  const { source, ids } = await localRuns(from);
  const { files, ledger } = await openStore(to, { writable: true, create: true });
  const uploads = new Semaphore(UPLOADS_AT_ONCE);
  const target: Directory = { ...files, create: (path, content) => uploads.take(() => files.create(path, content)) };
  if (options.remove) assertApart(source, target);
  const localStore = new Store(source);
  const [local, remote] = [await localStore.ledger.entries(), await ledger.entries()];
  const result: PushResult = { pushed: [], present: 0, unclosed: [], erased: [], failed: [] };
  const keys = options.keys ?? currentAccess().keys;
  const removed = new Set<string>();

  async function attempt(id: string): Promise<SendOutcome | { reason: string } | undefined> {
    if (!(await kindOf(within(source, id))) && !(await archiveFile(source, id))) return undefined;
    if ([local, remote].some((entries) => entries.get(id)?.erased)) return "erased";
    try {
      const sender = new RunSender({ source, target }, id, keys);
      const outcome = await sender.send();
      const mayGo = options.remove && hasArrived(outcome);
      if (mayGo && (await unlessSealed(localStore, id, () => sender.removeLocal()))) removed.add(id);
      return outcome;
    } catch (error) {
      if (error instanceof ReadError || codeOf(error) === "push-conflict") return { reason: messageOf(error) };
      throw error;
    }
  }
  const outcomes = await mapBounded(ids, attempt, options.onProgress);
  for (const [index, id] of ids.entries()) {
    const outcome = outcomes[index];
    if (outcome === "present") result.present++;
    else if (typeof outcome === "string") result[outcome].push(id);
    else if (outcome) result.failed.push({ id, ...outcome });
  }
  if (!options.remove) return result;
  await removeDrafts(source);
  if (keys !== undefined) await removeStrandedKeys(source, target, keys);
  const arrived = ids.filter((_, index) => hasArrived(outcomes[index]));
  return {
    ...result,
    removed: arrived.filter((id) => removed.has(id)),
    kept: arrived.filter((id) => !removed.has(id)),
  };
}

function hasArrived(outcome: unknown): boolean {
  return outcome === "pushed" || outcome === "present";
}

async function localRuns(from: string): Promise<{ source: Directory; ids: string[] }> {
  const { url, bucket } = parseLocation(from);
  if (bucket !== undefined) throw new StoreError("bad-location", `Runs are pushed from a local folder, not ${from}.`);
  const { dir, isPacked } = await runOnDisk(url);
  if (isPacked || (await kindOf(await openDirectory(from))))
    return { source: await openDirectory(dirname(dir)), ids: [basename(dir)] };
  const source = await openDirectory(from);
  return { source, ids: await new Store(source).ids() };
}

/** Refuses to push a folder to itself: `remove` would delete the only copy. */
function assertApart(source: Directory, target: Directory): void {
  if (isBucket(target)) return;
  const [from, to] = [source, target].map(({ location }) => statSync(location, { bigint: true }));
  if (from?.dev !== to?.dev || from?.ino !== to?.ino) return;
  throw new StoreError(
    "bad-location",
    `${target.location} is where the runs are, so none was removed. Give another store.`,
  );
}
