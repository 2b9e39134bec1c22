// What the writers of runs and stores do to a disk.
import { closeSync, fsyncSync, openSync, rmSync } from "node:fs";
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

/** Makes the folder's entries outlast a loss of power. Windows cannot open a folder. */
export function flushFolder(path: string): void {
  if (process.platform !== "win32") withOpenFile(path, "r", fsyncSync);
}

/** As `flushFolder`, in the thread pool. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(path, "r");
  await handle.sync().finally(() => handle.close());
}

/** For what no record lists. The fault that keeps it there is reported by the write that met it. */
export function tryToRemove(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {}
}
