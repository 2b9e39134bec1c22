// A run on disk as `recover` needs it, in either form.

import { appendFileSync, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { MANIFEST_FILE, OPEN_FILE } from "../format/index.js";
import { tryToRemove } from "./disk.js";
import { folderReader } from "./folder-reader.js";
import { finishReplacing } from "./folder-replace.js";
import { folderStore } from "./folder-store.js";
import { FolderWriter } from "./folder-writer.js";
import { modesIn } from "./modes.js";
import { finishArchive } from "./packed/compress.js";
import { dropKeyOfDraft, encryptionNoted, hasEncryptedRuns, prepareKeys } from "./packed/encrypt.js";
import { ARCHIVE_SUFFIX, idOfArchive } from "./packed/names.js";
import { isBesideArchive, runDirectory } from "./packed/run-directory.js";
import { indexTar } from "./packed/tar-index.js";
import { ArchiveWriter, hasArchive, hasFinalArchive } from "./packed/writer.js";
import type { Reader } from "./reader.js";
import type { RunWriter } from "./run-writer.js";
import { readingAhead } from "./seekable.js";

export interface RunOnDisk {
  dir: string;
  isPacked: boolean;
  /** The path of its journal, which may not be there. */
  journal: string;
  /** Finishes or drops a rewrite of the run that was broken off. Call it only when the run's writer is dead. */
  settle(): void;
  /** Whether it has its encrypted form by now. It is then closed, and only an identity can read it. */
  isEncrypted(): boolean;
  /** Whether its store holds encrypted runs, and its journal does not say whom this one is for. */
  mayLackRecipients(): boolean;
  /** Its files as they are now. */
  read(): Reader;
  /**
   * Call it only when the run's writer is dead. If the run has its manifest, this finishes closing it and gives no
   * writer.
   */
  resume(): Promise<RunWriter | undefined>;
}

/** Whether the run `dir` is there in any form, open or closed. */
export function isOnDisk(dir: string): boolean {
  return existsSync(dir + ARCHIVE_SUFFIX.journal) || hasArchive(dir) || existsSync(dir);
}

/** `path` is absolute. It may be that of a packed run's file. */
export async function runOnDisk(path: string): Promise<RunOnDisk> {
  const id = idOfArchive(basename(path));
  const dir = id === undefined || existsSync(`${path}/`) ? path : join(dirname(path), id);
  const journal = dir + ARCHIVE_SUFFIX.journal;
  if ((existsSync(journal) || hasArchive(dir)) && isBesideArchive(await folderReader(dir).list(""))) {
    const read = (): Reader => runDirectory(folderStore(dirname(dir)), basename(dir));
    const isEncrypted = (): boolean => existsSync(dir + ARCHIVE_SUFFIX.encrypted);
    return {
      dir,
      isPacked: true,
      isEncrypted,
      mayLackRecipients: () => hasEncryptedRuns(dirname(dir)) && !encryptionNoted(dir),
      journal,
      settle: () => settleArchive(dir),
      read,
      resume: () => resumeArchive(dir),
    };
  }
  const resume = async (): Promise<RunWriter | undefined> =>
    existsSync(join(dir, MANIFEST_FILE)) ? undefined : new FolderWriter(dir, true);
  return {
    dir,
    isPacked: false,
    journal: join(dir, OPEN_FILE),
    settle: () => finishReplacing(dir),
    isEncrypted: () => false,
    mayLackRecipients: () => false,
    read: () => folderReader(dir),
    resume,
  };
}

function settleArchive(dir: string): void {
  const encrypt = encryptionNoted(dir);
  if (encrypt) dropKeyOfDraft(dir, encrypt);
  tryToRemove(dir + ARCHIVE_SUFFIX.draft);
}

async function resumeArchive(dir: string): Promise<RunWriter | undefined> {
  if (hasFinalArchive(dir)) {
    for (const suffix of [ARCHIVE_SUFFIX.plain, ARCHIVE_SUFFIX.journal]) tryToRemove(dir + suffix);
    return undefined;
  }
  const name = basename(dir) + ARCHIVE_SUFFIX.plain;
  // The kill may have come between the journal and the tar.
  if (!hasArchive(dir)) appendFileSync(dir + ARCHIVE_SUFFIX.plain, "", { mode: modesIn(dirname(dir)).file });
  const tar = await (folderReader(dirname(dir)) as Required<Reader>).seek(name);
  const { entries, isEnded } = await indexTar(readingAhead(tar), name);
  const encrypt = encryptionNoted(dir);
  if (encrypt) prepareKeys(dir, encrypt);
  const writer = new ArchiveWriter(dir, true, entries, encrypt);
  if (!entries.has(MANIFEST_FILE)) return writer;
  await (isEnded && !encrypt ? finishArchive(dir, tar.size, true) : writer.close());
  return undefined;
}
