// Each billed token is in the total once, or the total says that it is not complete.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { calcPrice } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { current, stage } from "../../src/entry/record.js";
import { seal } from "../../src/entry/store.js";
import { stagewire, tempDir } from "../support/project.js";
import { rawServer, response } from "../view/show/support.js";
import { json, record, tableRows } from "./support.js";

/** A request without a body is a GET. */
type Talk = [path: string, request: object | undefined, reply: unknown, status?: string];

async function sending([path, request, reply, status]: Talk) {
  const bytes = Buffer.isBuffer(reply)
    ? reply
    : response(typeof reply === "string" ? reply : JSON.stringify(reply), {}, status);
  const { url } = await rawServer(bytes);
  const init = request && { method: "POST", body: JSON.stringify(request) };
  return async () => void (await (await fetch(url + path, init)).text());
}

/** A store with one run for each exchange, tagged with its number. */
async function storeOf(...talks: Talk[]) {
  const dir = tempDir();
  for (const [index, talk] of talks.entries()) {
    await record(dir, `run-${index}`, stage("ask", await sending(talk)), { tags: { n: String(index) } });
  }
  return dir;
}

const totalOf = async (...talks: Talk[]) => (await json("usage", await storeOf(...talks))).total;
const lines = (...values: unknown[]) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
const half = (model: string, input_tokens: number, output_tokens: number) =>
  calcPrice({ input_tokens, output_tokens }, model).total_price / 2;

const job = { id: "resp_1", model: "gpt-5", background: true };
const done = { ...job, status: "completed", usage: { input_tokens: 50, output_tokens: 80 } };
const start: Talk = ["/v1/responses", { model: "gpt-5", input: "Hi", background: true }, { ...job, status: "queued" }];
const poll: Talk = ["/v1/responses/resp_1", undefined, done];

test("a background response counts once, for the run that started it, with a catalog and without", async () => {
  const dir = await storeOf(start, poll, poll);
  const before = await json("usage", dir, "--by", "tag:n");
  expect(before).toMatchObject({ rows: [{ key: "0", calls: 1, input: 50, output: 80 }], total: { complete: true } });
  await seal(dir);
  expect(await json("usage", dir, "--by", "tag:n")).toEqual(before);
  expect((await json("usage", dir, "--tag", "n=0")).total).toMatchObject({ calls: 1, uncounted: 1, complete: false });
});

test("fetching a stored response again adds nothing", async () => {
  const stored = { ...done, background: false };
  const total = await totalOf(["/v1/responses", { model: "gpt-5", input: "Hi" }, stored], [poll[0], undefined, stored]);
  expect(total).toMatchObject({ calls: 1, input: 50, complete: true });
});

test("each request of an interaction is billed, and fetching it adds nothing", async () => {
  const state = { id: "i1", model: "m", status: "completed", usage: { total_input_tokens: 50 } };
  const hop: Talk = ["/v1beta/interactions", { model: "m", input: "Hi" }, state];
  const total = await totalOf(hop, hop, ["/v1beta/interactions/i1", undefined, state]);
  expect(total).toMatchObject({ calls: 2, input: 100, complete: true });
});

const batch = { id: "batch_1", object: "batch", model: "gpt-4o-mini" };
const usage = { input_tokens: 2000, output_tokens: 200 };
const result = {
  custom_id: "q",
  response: { status_code: 200, body: { model: batch.model, usage: { prompt_tokens: 1000, completion_tokens: 100 } } },
};
const created: Talk = ["/v1/batches", { input_file_id: "in" }, { ...batch, status: "validating" }];
const running: Talk = [
  "/v1/batches/batch_1",
  undefined,
  { ...batch, status: "in_progress", usage: { input_tokens: 1 } },
];
const ended: Talk = ["/v1/batches/batch_1", undefined, { ...batch, status: "completed", output_file_id: "out", usage }];
const fetched: Talk = ["/v1/files/out/content", undefined, lines(result, result)];

test.each([
  ["its state", [created, running, ended, ended], 1],
  ["its state and its file", [created, ended, fetched, fetched], 2],
  ["its file alone", [fetched], 2],
])("an OpenAI batch counts once and at half price, from %s", async (_, talks, calls) => {
  const cost = expect.closeTo(half(batch.model, 2000, 200), 9);
  expect(await totalOf(...talks)).toMatchObject({ calls, input: 2000, output: 200, cost, complete: true });
});

test("a batch that is still running, or whose download broke off, leaves the total incomplete", async () => {
  expect(await totalOf(created, running)).toMatchObject({ calls: 1, input: 0, complete: false });
  const cut = response(lines(result, result), { connection: "close" }).subarray(0, -20);
  const { url } = await rawServer(cut);
  const dir = tempDir();
  const download = stage("download", async () => {
    const reader = (await fetch(url + fetched[0])).body.getReader();
    await reader.read();
    await reader.cancel();
  });
  await record(dir, "a", download);
  expect((await json("usage", dir)).total).toMatchObject({ calls: 1, uncounted: 1, complete: false });
});

test("an Anthropic batch goes by each result's model", async () => {
  const models = ["claude-haiku-4-5", "claude-sonnet-4-5"];
  const results: Talk = [
    "/v1/messages/batches/b1/results",
    undefined,
    lines(...models.map((model) => ({ result: { message: { model, usage } } })), { result: { type: "errored" } }),
  ];
  const requests = models.map((model) => ({ params: { model } }));
  const dir = await storeOf(["/v1/messages/batches", { requests }, { id: "b1" }], results, results);
  expect((await json("usage", dir)).rows).toMatchObject(
    models.map((key) => ({ key, calls: 1, input: 2000, cost: expect.closeTo(half(key, 2000, 200), 9) })),
  );
  expect((await json("usage", dir, "--model", models[0])).total).toMatchObject({ calls: 1, complete: true });
});

test("a Gemini batch counts once, inline or in a file", async () => {
  const answer = {
    response: { usageMetadata: { promptTokenCount: 7, candidatesTokenCount: 1, thoughtsTokenCount: 2 } },
  };
  const begun: Talk = ["/v1beta/models/gemini-2.5-flash:batchGenerateContent", { batch: {} }, { name: "batches/g1" }];
  const state = (output: object): Talk => [
    "/v1beta/batches/g1",
    undefined,
    { metadata: { model: "models/gemini-2.5-flash", output } },
  ];
  const inline = state({ inlinedResponses: { inlinedResponses: [answer, answer] } });
  const expected = { calls: 2, input: 14, output: 6, unpriced: 0, complete: true };
  expect(await totalOf(begun, inline, inline)).toMatchObject(expected);
  const file: Talk = ["/download/v1beta/files/f1:download", undefined, lines(answer, answer)];
  expect(await totalOf(begun, state({ responsesFile: "files/f1" }), file)).toMatchObject(expected);
});

const chat = (model: string, usage: object): Talk => [
  "/v1/chat/completions",
  { model, messages: [] },
  { model, usage },
];

test.each([
  ["thinking", { prompt_tokens: 30, completion_tokens: 10, total_tokens: 940 }, 30, 910],
  ["a cache", { prompt_tokens: 30, completion_tokens: 10, total_tokens: 940, cached_tokens: 900 }, 930, 10],
])("%s that shows only in the total is counted", async (_, counts, input, output) => {
  expect(await totalOf(chat("m", counts))).toMatchObject({ input, output });
});

test("a model on Ollama has no price, by either of its APIs", async () => {
  const model = "deepseek-r1:8b";
  const own: Talk = ["/api/chat", { model: "deepseek-r1", messages: [] }, { prompt_eval_count: 9 }];
  expect(await totalOf(own, chat(model, { prompt_tokens: 9 }))).toMatchObject({ input: 18, unpriced: 2, cost: null });
});

test.each<Talk>([
  ["/v1/audio/speech", { model: "tts-1", input: "Hi" }, "sound"],
  ["/ask", { question: "Hi" }, { usage: { input_tokens: 5 } }],
  ["/v1/models/imagen-4:predict", { instances: [] }, {}],
])("the total says that %s is not a known API", async (...talk) => {
  const dir = await storeOf(talk);
  expect((await json("usage", dir)).total).toMatchObject({ calls: 1, uncounted: 1, unknownApi: 1, complete: false });
  expect((await stagewire("usage", dir)).stdout).toMatch(
    /1 went to an API that stagewire cannot read.\nThe total is not complete/,
  );
});

test("other services, free calls and refused calls leave the total complete", async () => {
  const total = await totalOf(
    ["/v1/payments", { amount: 1 }, { id: "p" }],
    ["/v1/batches/7", undefined, { id: 7 }],
    ["/v1/messages/count_tokens", { model: "m", messages: [] }, { input_tokens: 5 }],
    ["/v1/chat/completions", { model: "m", messages: [] }, {}, "429 Too Many Requests"],
  );
  expect(total).toMatchObject({ calls: 1, uncounted: 1, complete: true });
});

test("a run that may lack a model call is named, whatever model is asked about", async () => {
  const [dir, ask] = [tempDir(), await sending(chat("m", usage))];
  const crossing = (kind: string) => stage("cross", () => current().boundary(kind));
  await record(dir, "database", crossing("database"));
  await record(dir, "outside", () => Promise.all([crossing("database")(), ask()]));
  await record(dir, "process", crossing("process"));
  await seal(dir);
  const { total, unsearched } = await json("usage", dir, "--model", "m");
  expect([total.complete, ...unsearched.map(({ id }) => id)]).toEqual([false, "outside", "process"]);
  expect((await stagewire("usage", dir)).stdout).toMatch(/some may be missing.*outside: code outside any stage/s);
});

test("the catalog of release 0.2.0 is read around, and the next seal builds it again", async () => {
  const dir = tempDir();
  cpSync(join(import.meta.dirname, "../../vectors/0.2.0/store"), dir, { recursive: true });
  expect(readFileSync(join(dir, "_catalog/contents/0000000003.json"), "utf8")).toContain("stagewire-catalog/1");
  const before = await json("usage", dir);
  await seal(dir);
  const rows = await tableRows(dir, "runs");
  expect([rows.length > 0, rows.every((row) => "missing_calls" in row)]).toEqual([true, true]);
  expect(await json("usage", dir)).toEqual(before);
});

const events = (...values: unknown[]) =>
  response(values.map((value) => `data: ${JSON.stringify(value)}\n\n`).join(""), {
    "content-type": "text/event-stream",
  });

test.each([
  [
    "/v1/messages",
    { type: "message_start", message: { usage: { input_tokens: 100, output_tokens: 1 } } },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 9 } },
  ],
  [
    "/v1beta/models/m:streamGenerateContent",
    { usageMetadata: { promptTokenCount: 100 } },
    { candidates: [{ finishReason: "STOP" }], usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 9 } },
  ],
  [
    "/v1/chat/completions",
    { usage: { prompt_tokens: 100, completion_tokens: 1 } },
    { choices: [{ finish_reason: "stop" }], usage: { prompt_tokens: 100, completion_tokens: 9 } },
  ],
])("a stream of %s that broke off after its first counts is not the whole bill", async (path, first, last) => {
  const request = { model: "m", messages: [], contents: [], stream: true };
  expect(await totalOf([path, request, events(first, last)])).toMatchObject({ input: 100, output: 9, complete: true });
  const dir = await storeOf([path, request, events(first)]);
  const report = await json("usage", dir);
  expect(report).toMatchObject({
    total: { input: 100, complete: false },
    unsearched: [{ id: "run-0", reason: expect.stringContaining("broke off") }],
  });
  await seal(dir);
  expect(await json("usage", dir)).toEqual(report);
});

test("the model behind the image tool is counted, or the total is not complete", async () => {
  const tools = [{ type: "image_generation", model: "gpt-image-1" }];
  const drawn = { ...done, tools, output: [{ type: "image_generation_call" }] };
  const used = (input_tokens: number, output_tokens: number) => ({ image_gen: { input_tokens, output_tokens } });
  const asking = (reply: object): Talk => ["/v1/responses", { model: "gpt-5", input: "Draw" }, reply];
  expect(await json("usage", await storeOf(asking({ ...drawn, tool_usage: used(40, 4160) })))).toMatchObject({
    rows: [
      { key: "gpt-5", output: 80 },
      { key: "gpt-image-1", input: 40, output: 4160 },
    ],
    total: { complete: true },
  });
  expect(await totalOf(asking({ ...done, tool_usage: used(0, 0) }))).toMatchObject({ calls: 1, complete: true });
  expect(await totalOf(asking(drawn))).toMatchObject({ output: 80, uncounted: 1, complete: false });
  expect(await totalOf(start, [poll[0], undefined, drawn])).toMatchObject({ output: 80, complete: false });
});

test.each([
  ["307 Temporary Redirect", true],
  ["408 Request Timeout", false],
  ["499 Client Closed Request", false],
])("after a call that got %s, complete is %s", async (status, complete) => {
  const total = await totalOf(["/v1/responses", { model: "gpt-5", input: "Hi" }, {}, status]);
  expect(total).toMatchObject({ uncounted: 1, complete });
});
