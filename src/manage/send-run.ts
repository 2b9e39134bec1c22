// Copies one closed run from a local store to another store.

import { join } from "node:path";
import {
  ARCHIVE_SUFFIX,
  addNumbered,
  archiveFile,
  type Directory,
  encryptionNoted,
  isBesideArchive,
  isBucket,
  mapBounded,
  markNew,
  numberedFiles,
  ReadError,
  type RunDirectory,
  removeAtOnce,
  StoreError,
  subdirectory,
  unmark,
  wantsMarkers,
  within,
} from "../files/index.js";
import {
  ANCHORS_FOLDER,
  ERASED_FILE,
  isNumberedName,
  isRunName,
  isSidePath,
  MANIFEST_FILE,
  OPEN_FILE,
  RECORDS_FOLDER,
  SIGNATURES_FOLDER,
} from "../format/index.js";
import { NUMBERED_FILE_BYTES, proofIn } from "../ledger/index.js";
import { kindOf, Store } from "../read/index.js";
import { readJournal, stateOfWriter } from "./journal.js";
import { type SentKey, sendKey } from "./send-key.js";

const FILES_AT_ONCE = 8;

export type SendOutcome = "pushed" | "present" | "unclosed" | "erased";

interface Sides<Files = Directory> {
  source: Files;
  target: Files;
}

export class RunSender {
  readonly #id: string;
  /** `#files` has both stores' raw files. `#runs` has this run's own files on each side, whether it is packed or not. */
  readonly #files: Sides;
  readonly #runs: Sides<RunDirectory>;
  readonly #keys: string | undefined;
  #sentKey: SentKey | undefined;
  #isMarked = false;

  /** `keys` is where the target's keys go. An encrypted run is not sent without it. */
  constructor(files: Sides, id: string, keys?: string) {
    if (!isRunName(id)) throw new ReadError("unsafe-path", `${JSON.stringify(id)} cannot name a run's folder`);
    this.#id = id;
    this.#files = files;
    this.#keys = keys;
    this.#runs = {
      source: new Store(files.source, { access: {} }).run(id).files,
      target: new Store(files.target, { access: { keys } }).run(id).files,
    };
  }

  async send(): Promise<SendOutcome> {
    const { source, target } = this.#files;
    const id = this.#id;
    if ((await kindOf(within(source, id))) === "erased") return "erased";
    const archive = await archiveIn(source, id);
    if (!(await this.#isClosed(archive))) return "unclosed";
    if ((await kindOf(within(target, id))) === "erased") return "erased";
    const isNew = await (archive ? this.#sendArchive(archive) : this.#sendFolder());
    if (!isNew) return "present";
    // The store's first `seal` may have come while we were sending.
    await this.#mark();
    if ((await kindOf(within(target, id))) !== "erased") return "pushed";
    // It was erased while we were sending.
    await this.#runs.target.remove("", ERASED_FILE);
    return "erased";
  }

  /** Deletes the local run, after reading every byte of it back from the target. */
  async removeLocal(): Promise<void> {
    const { source, target } = this.#files;
    const id = this.#id;
    const archive = await archiveIn(source, id);
    if (archive && archive === (await archiveIn(target, id))) await assertSameBytes(this.#files, archive);
    else await this.#compareEachFile();
    if (!archive) await removeAtOnce(source, id);
    // The payload before its key, so that the run never looks as if its key were lost.
    if (isPayload(archive)) await source.remove(archive);
    await this.#sentKey?.local?.remove(id);
    await this.#runs.source.remove("");
    await unmark(source, id);
  }

  async #isClosed(archive: string | undefined): Promise<boolean> {
    if (archive && !archive.endsWith(ARCHIVE_SUFFIX.plain)) return true;
    // A run that is yet to be encrypted must not leave in clear.
    if (encryptionNoted(join(this.#files.source.location, this.#id))) return false;
    // Its journal is gone if it was encrypted just now.
    if (await this.#runs.source.isEncrypted?.()) return false;
    const journal = archive && readJournal(join(this.#files.source.location, this.#id + ARCHIVE_SUFFIX.journal));
    // A live writer is about to replace the file.
    if (journal && stateOfWriter(journal) === "alive") return false;
    const entries = await this.#runs.source.list("");
    return entries?.some(({ name }) => name === MANIFEST_FILE) ?? false;
  }

  /** Returns whether anything was sent. */
  async #sendArchive(archive: string): Promise<boolean> {
    const { target } = this.#files;
    const remote = await archiveIn(target, this.#id);
    const isAbsent = remote === undefined && isBesideArchive(await target.list(this.#id));
    if (isPayload(archive) || isPayload(remote)) return this.#sendEncrypted(archive, remote, isAbsent);
    if (isAbsent) {
      await this.#mark();
      await this.#sendFile(archive);
    } else if (remote === archive) await assertSameBytes(this.#files, archive);
    else await this.#compareEachFile();
    return (await this.#sendNumbered()) > 0 || isAbsent;
  }

  /** Compares stored bytes only, since a recording host has no identity. The key goes first, so it is never missed. */
  async #sendEncrypted(archive: string, remote: string | undefined, isAbsent: boolean): Promise<boolean> {
    const { source, target } = this.#files;
    if (!isAbsent && remote !== archive) throw conflict(target, this.#id);
    if (!isAbsent) await assertSameBytes(this.#files, archive);
    this.#sentKey = await sendKey(source, target, this.#keys, this.#id);
    if (isAbsent) {
      await this.#mark();
      await this.#sendFile(archive);
    }
    return (await this.#sendNumbered(true)) > 0 || isAbsent || this.#sentKey.isNew;
  }

  /** Returns whether anything was sent. The manifest is sent last, so a run that has a manifest is complete. */
  async #sendFolder(): Promise<boolean> {
    const id = this.#id;
    if (await this.#runs.target.isEncrypted?.()) throw conflict(this.#files.target, id);
    const local = await sizesIn(this.#runs.source);
    const remote = await sizesIn(this.#runs.target);
    const send = (path: string): Promise<void> => this.#sendFile(`${id}/${path}`);

    // Compare before sending, so that a different run with the same id gets none of our files.
    const files = [...local.keys()].filter(isOwnFile);
    const settled = (path: string): boolean =>
      path !== MANIFEST_FILE && remote.has(MANIFEST_FILE) && remote.get(path) === local.get(path);
    const doubtful = files.filter((path) => remote.has(path) && !settled(path));
    await forEachFile(doubtful, (path) => this.#compareFile(path));

    const missing = files.filter((path) => !remote.has(path) && path !== MANIFEST_FILE);
    if (missing[0] && (await this.#runs.target.isPacked?.())) throw conflict(this.#files.target, id);
    if (!remote.has(MANIFEST_FILE)) await this.#mark();
    // Records first: they make the folder a run, which `ls` shows as unclosed until the manifest follows.
    const isRecord = (path: string): boolean => path.startsWith(`${RECORDS_FOLDER}/`);
    await forEachFile(missing.filter(isRecord), send);
    await forEachFile(
      missing.filter((path) => !isRecord(path)),
      send,
    );
    const added = await this.#sendNumbered();
    if (!remote.has(MANIFEST_FILE)) await send(MANIFEST_FILE);
    return !remote.has(MANIFEST_FILE) || missing.length + added > 0;
  }

  async #sendFile(path: string): Promise<void> {
    const { source, target } = this.#files;
    // If the file exists, another push or a retry of this request created it, and the bytes must match.
    if (!(await target.create(path, { file: join(source.location, path) }))) await assertSameBytes(this.#files, path);
  }

  /** Sends signatures and anchors, and returns how many were new. Matched by content, as each store numbers its own. */
  async #sendNumbered(isEncrypted = false): Promise<number> {
    const { source, target } = this.#files;
    const owner = isEncrypted ? subdirectory(target, this.#id) : this.#runs.target;
    let added = 0;
    for (const folder of [SIGNATURES_FOLDER, ANCHORS_FOLDER]) {
      for (const { number, path } of await numberedFiles(source, `${this.#id}/${folder}`)) {
        const bytes = await source.read(path, NUMBERED_FILE_BYTES);
        // Inclusion proofs stay behind: they name a batch of the local ledger, which the target does not have.
        if (proofIn(bytes) !== undefined) continue;
        // The lower numbers may be taken inside the payload.
        if ((await addNumbered(owner, folder, bytes, isEncrypted ? number - 1 : 0)).added) added++;
      }
    }
    return added;
  }

  /** Compares file by file, for when the two stores hold the run in different forms (folder, tar, compressed tar). */
  async #compareEachFile(): Promise<void> {
    const paths = [...(await sizesIn(this.#runs.source)).keys()];
    await forEachFile(paths.filter(isOwnFile), (path) => this.#compareFile(path));
  }

  async #compareFile(path: string): Promise<void> {
    if (!(await haveSameBytes(this.#runs, path))) throw conflict(this.#files.target, `${this.#id}/${path}`);
  }

  async #mark(): Promise<void> {
    const { target } = this.#files;
    if (this.#isMarked || !(await wantsMarkers(target))) return;
    // The `seal` that turned markers on has already checked that the server honours conditional writes.
    target.trustConditions?.();
    await markNew(target, this.#id);
    // On a disk, `seal` clears the marker of a run that has not arrived, so it is set again afterwards.
    this.#isMarked = isBucket(target);
  }
}

function isPayload(archive: string | undefined): archive is `${string}.age` {
  return archive?.endsWith(ARCHIVE_SUFFIX.encrypted) ?? false;
}

async function archiveIn(store: Directory, id: string): Promise<string | undefined> {
  return isBesideArchive(await store.list(id)) ? archiveFile(store, id) : undefined;
}

async function sizesIn(run: Directory): Promise<Map<string, number>> {
  return new Map((await run.walk("")).map(({ path, bytes }) => [path, bytes]));
}

function isOwnFile(path: string): boolean {
  const isNumbered = isSidePath(path) && isNumberedName(path.slice(path.indexOf("/") + 1));
  return path !== OPEN_FILE && !isNumbered;
}

async function haveSameBytes({ source, target }: Sides, path: string): Promise<boolean> {
  const [ours, theirs] = await Promise.all([source.digest(path), target.digest(path)]);
  return ours.digest === theirs.digest;
}

async function assertSameBytes(sides: Sides, path: string): Promise<void> {
  if (!(await haveSameBytes(sides, path))) throw conflict(sides.target, path);
}

function conflict(target: Directory, path: string): StoreError {
  const message = `${target.location} already has ${path} with other bytes. Nothing was overwritten.`;
  return new StoreError("push-conflict", message);
}

async function forEachFile(paths: string[], work: (path: string) => Promise<void>): Promise<void> {
  await mapBounded(paths, work, undefined, FILES_AT_ONCE);
}
