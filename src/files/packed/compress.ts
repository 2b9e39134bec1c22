// Gives a closed archive its final form: compressed, and perhaps encrypted.
import { readFileSync, renameSync, unlinkSync, writeFileSync } from "node:fs";
import { readFile, unlink, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf, processWide } from "../../util/index.js";
import { flushFolder, syncFolder, tryToRemove } from "../disk.js";
import { modesIn } from "../modes.js";
import { Semaphore } from "../pool.js";
import { compressInPieces, compressNow, compressWhole } from "./brotli-writer.js";
import { ArchiveEncrypter, dropKeyOfDraft, type Encryption, keyFileOf } from "./encrypt.js";
import { FREE_BYTES } from "./expansion.js";
import { ARCHIVE_SUFFIX } from "./names.js";

/** Half of Node's thread pool, which the application needs too. */
const AT_ONCE = 2;
/**
 * The longest queue for compression. A queued run holds no bytes in memory, and a run past the limit stays a plain tar.
 */
const MOST_WAITING = 10_000;
/** A file of this size is read, written or removed in less time than it takes to hand it to the thread pool. */
const SMALL_BYTES = 2 ** 19;
/** A larger tar is compressed as a stream. */
const MOST_WHOLE_BYTES = 4 * 2 ** 20;

/** Replaces the tar with its compressed form. Whichever step fails or is killed, one whole archive remains. */
export async function finishArchive(dir: string, size: number, durable: boolean): Promise<void> {
  const turns = compressions();
  const keepPlain = (): void => tryToRemove(dir + ARCHIVE_SUFFIX.journal);
  if (turns.waiting >= MOST_WAITING) return keepPlain();
  try {
    await turns.take(() => replaceByCompressed(dir, size, durable));
  } catch (error) {
    keepPlain();
    throw error;
  }
}

/**
 * Replaces the tar with an encrypted payload and its key. Unlike compression, this is never skipped. If it fails, the
 * journal stays, so that `recover` tries again and `push` leaves the run alone.
 */
export async function encryptArchive(dir: string, size: number, durable: boolean, how: Encryption): Promise<void> {
  const [draft, encrypted] = [dir + ARCHIVE_SUFFIX.draft, dir + ARCHIVE_SUFFIX.encrypted];
  const encrypter = new ArchiveEncrypter(dir, how, durable);
  const isAtOnce = size <= (isExiting() ? FREE_BYTES : SMALL_BYTES);
  try {
    const plain = dir + ARCHIVE_SUFFIX.plain;
    if (isAtOnce) encrypter.writeNow(compressNow(readFileSync(plain)));
    else await compressions().take(() => encrypter.writeStreaming(compressInPieces(plain, size)));
    renameSync(draft, encrypted);
  } catch (error) {
    dropKeyOfDraft(dir, how);
    tryToRemove(draft);
    throw error;
  }
  if (durable) flushFolder(dirname(dir));
  await removeTar(dir, isAtOnce, [keyFileOf(dir, how), encrypted]);
}

/** Removes the tar and the journal, now that `successors` hold the run. With `isAtOnce`, that is done when this returns. */
async function removeTar(dir: string, isAtOnce: boolean, successors: string[]): Promise<void> {
  try {
    if (isAtOnce) unlinkSync(dir + ARCHIVE_SUFFIX.plain);
    else await unlink(dir + ARCHIVE_SUFFIX.plain);
  } catch (error) {
    // The run was erased meanwhile, and must not come back.
    if (codeOf(error) === "ENOENT") successors.forEach(tryToRemove);
    throw error;
  }
  tryToRemove(dir + ARCHIVE_SUFFIX.journal);
}

/** Nothing asynchronous runs once the `exit` event has begun. Node tells of that only by this undocumented member. */
function isExiting(): boolean {
  return Reflect.get(process, "_exiting") === true;
}

function compressions(): Semaphore {
  return processWide("compressions", () => new Semaphore(AT_ONCE));
}

async function replaceByCompressed(dir: string, size: number, durable: boolean): Promise<void> {
  const plain = dir + ARCHIVE_SUFFIX.plain;
  const draft = dir + ARCHIVE_SUFFIX.draft;
  const compressed = dir + ARCHIVE_SUFFIX.compressed;
  try {
    await compress(plain, draft, size, durable);
    renameSync(draft, compressed);
  } catch (error) {
    tryToRemove(draft);
    throw error;
  }
  if (durable) await syncFolder(dirname(dir));
  await removeTar(dir, size <= SMALL_BYTES, [compressed]);
}

async function compress(from: string, to: string, size: number, flush: boolean): Promise<void> {
  const mode = modesIn(dirname(to)).file;
  if (size > MOST_WHOLE_BYTES) return writeFile(to, compressInPieces(from, size), { flush, mode });
  const bytes = await compressWhole(size <= SMALL_BYTES ? readFileSync(from) : await readFile(from));
  if (bytes.length <= SMALL_BYTES && !flush) writeFileSync(to, bytes, { mode });
  else await writeFile(to, bytes, { flush, mode });
}
