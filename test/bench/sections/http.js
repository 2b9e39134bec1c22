// Workload B: a loopback POST with 4 KB out and 16 KB back, and a stream of 500 server-sent events; ten to a run.
import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { assertVerifies, recordsOf, runsIn } from "../checks.js";
import { API_KEY, assertKept, markOf, marksIn, payload, textUnder } from "../payloads.js";
import { interleave } from "../sampling.js";
import { figure } from "../table.js";

const TRACERS = ["opentelemetry", "langfuse", "langsmith"];
const RIVALS = ["langsmith", "nock", "polly"];

export default async function measure(bench) {
  // A service's steady state, for every contender: the cost of fetch itself halves over its first 3,000 calls.
  await compare(bench, "post", "A POST", bench.size(100, 10), bench.size(30, 0));
  await compare(bench, "stream", "A stream of 500 events", bench.size(20, 10), bench.size(10, 0));
}

async function compare(bench, route, title, calls, warmUp) {
  const schedule = { rounds: bench.size(15, 1), warmUp };
  const { bare, ...all } = await interleave(["bare", "stagewire", ...TRACERS, "nock", "polly"], schedule, (name) =>
    sample(bench, name, route, calls),
  );
  const added = (name, cost) => all[name][cost] - bare[cost];
  bench.show(
    `${title}: added to ${figure(bare.cpu)} ms of CPU, and to ${figure(bare.firstByte)} ms until the first byte`,
    [
      ["Contender", "CPU, ms", "First byte, ms"],
      ...Object.keys(all).map((name) => [name, figure(added(name, "cpu")), figure(added(name, "firstByte"))]),
    ],
  );
  const [best] = RIVALS.toSorted((a, b) => added(a, "cpu") - added(b, "cpu"));
  const [ours, theirs, delay] = [added("stagewire", "cpu"), added(best, "cpu"), added("stagewire", "firstByte")];
  const target = `under ${figure(theirs)} ms (${best})`;
  bench.target(
    `${title}: added CPU against the best of ${RIVALS.join(", ")}`,
    `${figure(ours)} ms`,
    target,
    ours < theirs,
  );
  bench.target(
    `${title}: delay from the stage's call to the first byte`,
    `${figure(delay)} ms`,
    "under 0.2 ms",
    delay < 0.2,
  );
}

let payloads = 0;

async function sample({ processes, server, dir: parent }, name, route, calls) {
  const dir = mkdtempSync(join(parent, `${name}-`));
  const numbers = Array.from({ length: calls }, () => payloads++);
  const inputs = numbers.map((number) => JSON.stringify({ text: payload(4096 - 11, "in", number) }));
  const costs = await processes.ask(name, "traced.calls", { name, dir, inputs, route, first: numbers[0] });
  if (name === "bare") return costs;

  const given = numbers.flatMap((number) => [markOf("in", number), markOf("out", number)]);
  assertKept(name, TRACERS.includes(name) ? server.takeExported() : marksIn(textUnder(dir)), given);
  if (name === "stagewire") await assertCaptured(dir, calls);
  return costs;
}

async function assertCaptured(store, calls) {
  for (const run of runsIn(store)) await assertVerifies(run);
  const exchanges = runsIn(store)
    .flatMap(recordsOf)
    .flatMap((record) => record.stagewire.exchanges);
  const exact = exchanges.filter(({ request, response }) => [request, response].every((m) => m.body_exact === "true"));
  assert.equal(exact.length, calls, "Each call must leave one exact exchange");
  assert.ok(!textUnder(store).includes(API_KEY), "The key reached the disk");
}
