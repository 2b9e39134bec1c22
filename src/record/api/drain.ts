import { processWide } from "../../util/index.js";
import { clearTimeout, MAX_TIMER, setImmediate, setTimeout } from "../timers.js";
import { checkKeys, checkMilliseconds } from "./checks.js";
import type { Closed } from "./options.js";

const DEFAULT_TIMEOUT = 10_000;

/** Each run whose `closed` is pending, with what closes it at once. */
const unfinished = (): Map<Promise<Closed>, (because: string) => void> => processWide("unfinished", () => new Map());

export function offerToDrain(closed: Promise<Closed>, closeNow: (because: string) => void): void {
  unfinished().set(closed, closeNow);
  closed.then(() => unfinished().delete(closed));
}

export function closeAllNow(because: string): void {
  for (const closeNow of [...unfinished().values()]) closeNow(because);
}

/**
 * For shutdown. Waits for the process's open runs, and for those that start meanwhile, for `timeout` milliseconds
 * (default: 10,000). Then closes the rest with what they have seen so far, and waits until all are packed and pushed.
 *
 * With `timeout: Infinity` it closes none, and waits only for those that are open now. Use that on a platform that
 * freezes the process after a response, where other requests may still be running.
 */
export async function drain(
  options: {
    /** Milliseconds to wait before the open runs are closed. Default: 10,000. */
    timeout?: number;
  } = {},
): Promise<Closed[]> {
  checkKeys("drain()", options, ["timeout"]);
  const { timeout = DEFAULT_TIMEOUT } = options;
  checkMilliseconds("The timeout of drain()", timeout);
  const closed = await (timeout === Infinity ? Promise.all(unfinished().keys()) : closeWithin(timeout));
  // Node prints a warning on a later tick, so a caller that exits at once would never learn of a failed push.
  await new Promise<void>((resolve) => setImmediate(resolve));
  return closed;
}

async function closeWithin(timeout: number): Promise<Closed[]> {
  const runs = unfinished();
  const drained = new Set<Promise<Closed>>();
  const allOpenNow = (): Promise<Closed[]> => {
    for (const closed of runs.keys()) drained.add(closed);
    return Promise.all(drained);
  };
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<"late">((resolve) => {
    timer = setTimeout(resolve, Math.min(timeout, MAX_TIMER), "late");
  });
  while (runs.size > 0 && (await Promise.race([allOpenNow(), deadline])) !== "late");
  clearTimeout(timer);
  const all = allOpenNow();
  closeAllNow("drain() closed the run");
  return all;
}
