// From reading.md and recording.md: tickets, filters, `changes`, `explain` and the viewer.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { current, run, stage } from "stagewire";
import { listChanges } from "stagewire/read";
import { recordHandler } from "stagewire/server";
import { hasMembers, json, stagewire } from "./command.mjs";

const found = (filters) => json(`ls runs ${filters}`).runs.map(({ id }) => id);

const queued = await run({ id: "queued", tags: { user: "u-17" } }, () => {
  current().tag({ user: "u-18" });
  return { order: "A-1001", ticket: current().ticket() };
});
await queued.closed;
const { ticket, ...input } = queued.value;
await (await run({ id: "job", ticket, input }, ({ order }) => `Packing ${order}`)).closed;
assert.deepEqual(found("--cites queued"), ["job"]);
assert.deepEqual(found("--tag user=u-18").sort(), ["job", "queued"]);
assert.ok(found("--tag user=u-17").includes("queued"));
assert.deepEqual(found("--grep PACKING"), ["job"]);
assert.deepEqual(found("--has A-1001").sort(), ["job", "queued"]);
assert.deepEqual(found("--has A-100"), []);
hasMembers(json("ls runs --grep packing"), "runs unsearched");

const traceparent = "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01";
const closed = new Promise((onClose) => {
  const handler = recordHandler({ onClose }, () => new Response(null));
  handler(new Request("http://127.0.0.1/", { headers: { traceparent } }));
});
const { id: traced } = await closed;
for (const trace of [traceparent, traceparent.split("-")[1]]) assert.deepEqual(found(`--trace ${trace}`), [traced]);

for (const topK of [5, 3]) {
  const retrieve = stage("retrieve", () => topK, { instrument: { id: "index", version: "1.0.0", config: { topK } } });
  await (await run({ id: `top-${topK}` }, () => retrieve())).closed;
}
const { changes } = json("changes runs --since 30d");
hasMembers(changes[0], "stage subject what from to before after started");
assert.deepEqual(
  changes.map(({ stage, what, before, after }) => [stage, what, before, after]),
  [["retrieve", "config", "top-5", "top-3"]],
);
assert.match(JSON.stringify(await listChanges("runs")), /top-3/);

assert.match(stagewire("explain unanchored"), /anchor/);
assert.match(stagewire("explain"), /never-ended/);
stagewire("explain no-such-code", 2);

const viewer = spawn("stagewire", ["ui", "runs"], { stdio: ["ignore", "pipe", "inherit"] });
process.once("exit", () => viewer.kill());
const [line] = await once(createInterface(viewer.stdout), "line");
const [address] = line.match(/http:\/\/127\.0\.0\.1:\S+/);
const page = await fetch(address);
assert.equal(page.status, 200);
assert.match(await page.text(), /<html/i);
viewer.kill("SIGINT");
assert.deepEqual(await once(viewer, "exit"), [0, null]);

stagewire("erase runs --tag user=u-18 --reason asked");
assert.deepEqual(found("--state erased").sort(), ["job", "queued"]);
