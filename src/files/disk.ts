// Small disk operations that the writers of runs and stores share.
import { closeSync, fsyncSync, openSync, rmSync, writevSync } from "node:fs";
import { open } from "node:fs/promises";

export function withOpenFile<Result>(
  path: string,
  flags: string | number,
  use: (descriptor: number) => Result,
): Result {
  const descriptor = openSync(path, flags);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Flushes the folder's entries, so that they survive a power cut. Skipped on Windows, which cannot open a folder. */
export function flushFolder(path: string): void {
  if (process.platform !== "win32") withOpenFile(path, "r", fsyncSync);
}

/** As `flushFolder`, in the thread pool. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(path, "r");
  await handle.sync().finally(() => handle.close());
}

/** Removes a file that no record lists, and ignores a failure: a later write will meet and report the same fault. */
export function tryToRemove(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {}
}

/** Gives the position after the bytes. A disk that is filling up takes a part, and refuses only the next write. */
export function writeAt(descriptor: number, pieces: Uint8Array[], position: number): number {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const written = writevSync(descriptor, pieces, position);
  if (written === length) return position + length;
  return writeAt(descriptor, [Buffer.concat(pieces).subarray(written)], position + written);
}
