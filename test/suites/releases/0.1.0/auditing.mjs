// From ledger.md, auditing.md and fleets.md.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { exportRuns, sampleRuns, writeReport } from "stagewire/audit";
import { erase, pushTo, seal } from "stagewire/store";
import { json, stagewire } from "./command.mjs";
import { record } from "./pipeline.mjs";

for (const id of ["a", "b", "c"]) await record(id);
const { head } = json("seal runs");
const again = await seal("runs");
assert.deepEqual([again.head, again.broken], [head, []]);
stagewire("seal runs --restore-proofs");
stagewire("verify runs");

stagewire(`sample runs --count 2 --seed "amber 7391" --ledger-head ${head} --out audit.zip`);
stagewire("verify audit.zip");
stagewire("export runs/a --out audit.zip", 2);
stagewire("export runs/a --out audit.zip --force");
stagewire("report audit.zip --out sample.html");
stagewire("report --out checker.html");

const { runs } = await sampleRuns("runs", { seed: "amber 7391", count: 25, out: "q3.zip" });
const folders = runs.filter(({ state }) => state === "included").map(({ id }) => `runs/${id}`);
assert.equal(folders.length, 3);
await exportRuns(folders.slice(0, 1), { out: "first.zip" });
await writeReport(folders, { out: "q3.html", force: true });
for (const file of ["sample.html", "checker.html", "q3.zip", "first.zip", "q3.html"]) assert.ok(existsSync(file), file);

stagewire('erase runs --older-than 90d --reason "retention policy" --dry-run');
const { erased } = await erase("runs", { before: new Date("2020-01-01"), reason: "retention policy", dryRun: true });
assert.deepEqual(erased, []);
stagewire('erase runs/a --reason "erasure request 4711"');
stagewire("verify runs/a", 2);
assert.deepEqual(
  json("ls runs --state erased").runs.map(({ id }) => id),
  ["a"],
);

assert.equal((await record("d", "Shipping", { push: pushTo("central") })).error, undefined);
stagewire("push runs/b central");
for (const id of ["b", "d"]) stagewire(`verify central/${id}`);
