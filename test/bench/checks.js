// Proof that a contender did the work that it was timed on.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { verify } from "stagewire/verify";

export const runsIn = (store) =>
  readdirSync(store)
    .filter((name) => !name.startsWith("_"))
    .map((name) => join(store, name));

export async function assertVerifies(dir) {
  const { summary, rows } = await verify(dir, { require: ["artifacts", "complete"] });
  assert.equal(summary.result, "PASS", `${dir}: ${JSON.stringify(rows.find((row) => row.result === "FAIL"))}`);
}

/** The blocks that the file system gave all that is under `dir`. Hard links count once. */
export function bytesOnDisk(dir) {
  const stats = readdirSync(dir, { recursive: true }).map((name) => statSync(join(dir, name)));
  return [...new Map(stats.map(({ ino, blocks }) => [ino, blocks])).values()].reduce(
    (sum, each) => sum + 512 * each,
    0,
  );
}
