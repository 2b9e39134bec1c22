// Runs code again under the real recorder, in a temporary folder, so that old and new values are encoded alike.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { locateRun, readRun, readVerifiedRun, type StoredRun } from "../read/index.js";
import { type Closed, clearTimeout, IS_SCRATCH, type RunOptions, run, setTimeout } from "../record/index.js";

/** How long a stage may stay open after the code has returned. */
const CLOSE_TIMEOUT_MS = 10_000;

export async function withScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  // A replay's sockets live here too, and a socket's whole path may have only about 100 bytes.
  const parent = process.platform !== "win32" && Buffer.byteLength(tmpdir()) > 70 ? "/tmp" : tmpdir();
  const folder = mkdtempSync(join(parent, "stagewire-"));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  // The folder holds copies of the run's data, so remove it even if the user's code exits the process.
  process.once("exit", remove);
  try {
    return await work(folder);
  } finally {
    process.off("exit", remove);
    remove();
  }
}

/** What the code returned or threw. */
export type Completion = { threw: false; value: unknown } | { threw: true; error: unknown };

/** Records `work` as a run. Resolves when that run has closed. */
export async function scratchRun(
  options: RunOptions<unknown>,
  work: () => Promise<unknown>,
  { keepsOutput = false } = {},
): Promise<{ completion: Completion; closed: Closed }> {
  let completion: Completion = { threw: false, value: undefined };
  const scratch = { ...options, closeTimeout: CLOSE_TIMEOUT_MS, [IS_SCRATCH]: true };
  const { closed: closing } = await run(scratch, async () => {
    try {
      completion = { threw: false, value: await work() };
    } catch (error) {
      completion = { threw: true, error };
    }
    return keepsOutput && !completion.threw ? completion.value : undefined;
  });
  const closed = await closing;
  // A failure to write the run must not be reported as a difference in the code.
  if (closed.error) throw closed.error;
  return { completion, closed };
}

export async function readClosed({ dir, head }: Closed): Promise<StoredRun> {
  return (head === null ? readRun : readVerifiedRun)((await locateRun(dir)).files);
}

/** What there is to iterate, if `value` is a generator, a stream or a `Response` with an unread body. */
export function streamOf(value: unknown): AsyncIterable<unknown> | Iterable<unknown> | undefined {
  const live = Object(value instanceof Response && !value.bodyUsed ? value.body : value);
  const isIterator = typeof live.next === "function" && Symbol.iterator in live;
  return Symbol.asyncIterator in live || isIterator ? live : undefined;
}

/** What `work` gives, or `undefined` if it has not settled after `limit` milliseconds. */
export function within<T>(limit: number, work: Promise<T>): Promise<{ value: T } | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), limit);
    work.then((value) => resolve({ value }), reject).finally(() => clearTimeout(timer));
  });
}
