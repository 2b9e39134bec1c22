import { once } from "node:events";
import { request } from "node:http";
import { Worker } from "node:worker_threads";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { stage } from "../../src/entry/record.js";
import { replay } from "../../src/entry/replay.js";
import { verify } from "../../src/entry/verify.js";
import { notesOf } from "../../src/view/model/notes.js";
import { viaFetch, viaNodeHttp } from "../capture/clients.js";
import { serve } from "../replay/support.js";
import { allBytes, record } from "./support.js";

const OTHERS = "another user's question";
const OTLP = JSON.stringify({ resourceSpans: [{ name: OTHERS }] });
const RUN_ID = "c598b4d9-5e13-45de-9071-8f749f481736";
const echo = () => serve((_, response) => response.end(`accepted: ${OTHERS}`));

async function post(path: string, body: string | Buffer, send = viaFetch) {
  const { url } = await echo();
  const work = stage("work", async () => void (await send(url + path, { method: "POST", body })));
  return record(() => work(), { stages: [work] });
}

test.each([
  ["/v1/traces", OTLP],
  ["/v1/traces", OTLP + " ".repeat(200_000)],
  ["/api/public/otel/v1/traces", gzipSync(OTLP)],
  ["/v1/logs", `\n\x19\n\x17${OTHERS}`],
  ["/api/42/envelope/?sentry_version=7", `{"sent_at":"now"}\n{"type":"event"}\n{"message":"${OTHERS}"}`],
  ["/v0.4/traces", Buffer.from(`\x91\x91\xb7${OTHERS}`, "latin1")],
  ["/api/public/ingestion", JSON.stringify({ batch: [OTHERS] })],
  ["/runs/batch", JSON.stringify({ post: [OTHERS] })],
  ["/runs", JSON.stringify({ run_type: "llm", inputs: { q: OTHERS.repeat(5000) }, session_name: "default" })],
  [`/runs/${RUN_ID}`, JSON.stringify({ outputs: { a: OTHERS.repeat(5000) }, dotted_order: "1" })],
  ["/runs/multipart", `--b\r\nContent-Disposition: form-data; name="post.1"\r\n\r\n${OTHERS}\r\n--b--`],
])("a batch to %s keeps its heads and no body", async (path, body) => {
  const run = await post(path, body, typeof body === "string" ? viaFetch : viaNodeHttp);
  const [exchange] = run.record("work").stagewire.exchanges;
  expect(exchange).toMatchObject({ telemetry: "true", status: "200", request: { no_body: "not-recorded" } });
  expect(allBytes(run.dir)).not.toContain(OTHERS);
  expect(notesOf(run.record("work")).filter(({ kind }) => kind !== "undeclared" && kind !== "cut")).toMatchObject([
    { kind: "telemetry" },
  ]);
  expect(run.closed.complete).toBe(true);
});

test.each([
  ["/v1/traces", JSON.stringify({ question: "a".repeat(100_000) })],
  ["/v1/threads/1/runs", '{"assistant_id":"a"}'],
  ["/runs", '{"run_type":"nightly"}'],
  [`/runs/${RUN_ID}`, '{"outputs":{"built":true}}'],
  ["/v1/notes", OTLP],
])("a path or a shape alone is no telemetry: %s", async (path, body) => {
  const run = await post(path, body);
  expect(run.record("work").stagewire.exchanges[0].request.body_exact).toBe("true");
  expect(run.entry("work", "http-1.request").bytes).toBe(String(body.length));
});

test("outside a stage it costs no completeness, and origins still sees it", async () => {
  const { url } = await echo();
  const work = stage("work", () => 1);
  const send = (body) =>
    record(() => viaFetch(`${url}/v1/traces`, { method: "POST", body }).then(() => work()), { stages: [work] });
  const run = await send(OTLP);
  expect([run.closed.complete, (await send("{}")).closed.complete]).toEqual([true, false]);
  const rules = async (origins) => (await verify(run.dir, { policy: { origins, models: [] } })).runs[0].rules;
  expect(await rules([url])).toMatchObject({ origins: "PASS", models: "PASS" });
  expect(await rules([])).toMatchObject({ origins: "FAIL" });
});

test.each([
  [1, 0],
  [0, 2],
])("a replay drops it, with %i batches recorded and %i sent", async (recorded, replayed) => {
  const { url, received } = await echo();
  let batches = recorded;
  const work = stage("work", async () => {
    for (let n = 0; n < batches; n++) await viaFetch(`${url}/v1/traces`, { method: "POST", body: OTLP });
    return "done";
  });
  const { dir } = await record(() => work(), { stages: [work] });
  const before = received();
  batches = replayed;
  const report = await replay(dir, () => work());
  expect(report.rows.filter(({ result }) => result !== "PASS")).toEqual([]);
  expect(received()).toBe(before);
});

test("a batch that is still unsent when its stage and run end costs no completeness", async () => {
  const { url } = await echo();
  const work = stage("work", () => {
    const batch = request(`${url}/v1/traces`, { method: "POST" }, (response) => response.resume());
    setTimeout(() => batch.end(OTLP), 20);
  });
  const run = await record(() => work(), { stages: [work] });
  expect(run.record("stagewire.close").stagewire.outside_calls).toMatchObject([{ telemetry: "true" }]);
  expect(run.closed.complete).toBe(true);
});

test.each([
  ["langsmith-js/0.14.0", true],
  ["shop/1.0", false],
])("a question that %s asks outside any stage", async (agent, complete) => {
  const { url } = await echo();
  const work = stage("work", () => 1);
  const ask = async () => (await fetch(`${url}/info`, { headers: { "user-agent": agent } })).text();
  expect((await record(() => ask().then(() => work()), { stages: [work] })).closed.complete).toBe(complete);
});

test("the worker in which LangSmith serializes a large trace is no boundary", async () => {
  const source = 'const CIRCULAR_REPLACE_NODE = {}; function serializeWellKnownTypes() {} "serialize";';
  const work = stage("work", () => once(new Worker(source, { eval: true }), "exit"));
  expect((await record(() => work(), { stages: [work] })).closed.complete).toBe(true);
});
