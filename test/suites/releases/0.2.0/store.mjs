// From finding-runs.md, ledger.md, packs.md, policy.md, erasing.md and fleets.md.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { listRuns } from "stagewire/audit";
import { openRuns } from "stagewire/read";
import { readPolicy, verify } from "stagewire/verify";
import { hasMembers, json, stagewire } from "./command.mjs";
import { record } from "./pipeline.mjs";

const listed = (filters) => json(`ls runs ${filters}`).runs.map(({ id }) => id);

await record("a", "Refunds", { tags: { user: "u-17" } });
stagewire("seal runs --reindex");
await record("b", "Shipping", { tags: { user: "u-18" }, packed: true });
stagewire("seal runs --new");
assert.deepEqual(listed("--state sealed --newest-first --limit 1"), ["b"]);
assert.deepEqual(listed("--tag user=u-17 --since 7d"), ["a"]);
assert.deepEqual(listed("--grep shipping"), ["b"]);
assert.equal((await listRuns("runs")).length, 2);
const inputs = [];
for await (const run of openRuns("runs", { tags: { user: "u-17" }, limit: 10 })) inputs.push(await run.input());
assert.deepEqual(inputs, ["Refunds"]);

const usage = json("usage runs --since 30d --by tag:user");
hasMembers(usage.rows[0], "key calls input output cachedInput cacheWrite cost knownCost unpriced uncounted");
assert.deepEqual([usage.total.calls, usage.total.input, usage.total.output, usage.unsearched], [2, 40, 12, []]);
assert.match(stagewire("usage runs --by model --csv"), /gpt-4\.1/);

writeFileSync("policy.yaml", 'require: [artifacts]\nmodels: ["gpt-4.1*"]\nbefore: { generate: [retrieve] }\n');
stagewire("verify runs --policy policy.yaml --csv");
const { summary, runs } = await verify("runs", { policy: await readPolicy("models: [claude-*]") });
assert.deepEqual([summary.result, runs.map(({ rules }) => rules.models)], ["FAIL", ["FAIL", "FAIL"]]);

stagewire('sample runs --count 1 --seed "amber 7391" --since 2020-01-01 --no-content --out records.zip');
stagewire("verify records.zip");
stagewire("report runs --out store.html");

writeFileSync("retention.yaml", "minRetention: 184d\n");
stagewire('erase runs --tag user=u-17 --policy retention.yaml --reason "erasure request 4711"', 1);
stagewire('erase runs --tag user=u-17 --reason "erasure request 4711"');
assert.deepEqual(listed("--state erased"), ["a"]);

await record("c", "Refunds", { dir: "outbox" });
stagewire("push outbox central --remove");
stagewire("verify central/c");
assert.ok(!existsSync("outbox/c"));
