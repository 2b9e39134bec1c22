// Proof that a contender did the work that it was timed on.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { verify } from "stagewire/verify";

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

export const recordsOf = (dir) => readJson(dir, "MANIFEST.json").chain.map(({ file }) => readJson(dir, file));

export const runsIn = (store) => readdirSync(store).map((id) => join(store, id));

export async function assertVerifies(dir) {
  const { summary, rows } = await verify(dir, { require: ["artifacts", "complete"] });
  assert.equal(summary.result, "PASS", `${dir}: ${JSON.stringify(rows.find((row) => row.result === "FAIL"))}`);
}
