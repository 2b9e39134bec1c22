import { gzipSync } from "node:zlib";
import fc from "fast-check";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { stage } from "../../src/entry/record.js";
import { folderReader } from "../../src/files/folder-reader.js";
import { DIALECTS } from "../../src/read/model-call/call.js";
import { readModelCalls } from "../../src/read/model-call/read.js";
import { readRun } from "../../src/read/run.js";
import { rawServer, recorded, response } from "../view/show/support.js";

const json = (body: unknown, fields = {}, status?: string) => response(JSON.stringify(body), fields, status);
const events = (...parts: unknown[]) => parts.map((part) => `data: ${JSON.stringify(part)}\r\n\r\n`).join("");
const sse = (text: string, fields = {}) => response(text, { "content-type": "text/event-stream", ...fields });

async function callsIn(dir: string) {
  const run = await readRun(folderReader(dir));
  return readModelCalls(run, run.records[0]!);
}

async function read(path: string, request: unknown, reply: Buffer, options = {}) {
  const { url } = await rawServer(reply);
  const post = async () => (await fetch(url + path, { method: "POST", body: JSON.stringify(request) })).text();
  return (await callsIn(await recorded(stage("call", post, options))))[0];
}

const messages = [{ role: "user" as const, content: "Hi" }];

describe("OpenAI", () => {
  test("a gzipped chat completion through the real client, after a retry", async () => {
    const completion = {
      id: "chatcmpl-1",
      model: "gpt-x-2026-01",
      choices: [{ index: 0, message: { role: "assistant", content: "Héllo" }, finish_reason: "stop" }],
      usage: { prompt_tokens: 9, completion_tokens: 2, total_tokens: 11, prompt_tokens_details: { cached_tokens: 0 } },
    };
    const { url } = await rawServer(
      json({ error: { message: "Slow down" } }, { "retry-after-ms": "1" }, "429 Too Many Requests"),
      response(gzipSync(JSON.stringify(completion)), { "content-encoding": "gzip", "x-request-id": "req_7" }),
    );
    const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: "unused" });
    const ask = stage("ask", () => openai.chat.completions.create({ model: "gpt-x", temperature: 0.2, messages }));
    const asked = { api: "openai-chat", streamed: false, requestedModel: "gpt-x", parameters: { temperature: 0.2 } };
    expect(await callsIn(await recorded(ask))).toStrictEqual([
      { exchange: 0, ...asked, error: "Slow down" },
      {
        exchange: 1,
        ...asked,
        answeringModel: "gpt-x-2026-01",
        requestId: "req_7",
        responseId: "chatcmpl-1",
        usage: { input: 9, output: 2, total: 11, cachedInput: 0 },
        text: "Héllo",
        finishReason: "stop",
      },
    ]);
  });

  test("a stream of two choices and a tool call in fragments, on Azure's path", async () => {
    const delta = (delta: object, index = 0) => ({ model: "m-1", usage: null, choices: [{ index, delta }] });
    const stream = events(
      { model: "", choices: [] },
      delta({ content: "One " }),
      delta({ content: "Other" }, 1),
      delta({ content: "moment", tool_calls: [{ index: 0, function: { name: "find", arguments: '{"q"' } }] }),
      delta({ tool_calls: [{ index: 0, function: { arguments: ":1}" } }] }),
      { choices: [{ index: 0, delta: {}, finish_reason: "tool_calls" }] },
      { choices: [], usage: { prompt_tokens: 3, completion_tokens: 4 } },
    );
    const call = await read(
      "/openai/deployments/prod/chat/completions",
      { messages },
      sse(`${stream}data: [DONE]\n\n`),
    );
    expect(call).toMatchObject({
      streamed: true,
      requestedModel: "prod",
      answeringModel: "m-1",
      text: "One moment",
      toolCalls: [{ name: "find", arguments: '{"q":1}' }],
      finishReason: "tool_calls",
      usage: { input: 3, output: 4 },
    });
  });

  const finished = {
    id: "resp_1",
    model: "m-1",
    status: "completed",
    error: null,
    output: [
      { type: "reasoning", content: [{ type: "reasoning_text", text: "Hmm" }] },
      { type: "message", content: [{ type: "output_text", text: "Yes." }] },
      { type: "function_call", name: "find", arguments: "{}" },
    ],
    usage: { input_tokens: 5, output_tokens: 6, output_tokens_details: { reasoning_tokens: 4 } },
  };
  const begun = [
    { type: "response.created", response: { id: "resp_1", model: "m-1", status: "in_progress", output: [] } },
    { type: "response.output_text.delta", delta: "Ye" },
  ];
  const rest = [
    { type: "response.output_text.delta", delta: "s." },
    { type: "response.completed", response: finished },
  ];

  test.each([json(finished), sse(events(...begun, ...rest))])("a response, plain or streamed (%#)", async (reply) => {
    expect(await read("/v1/responses", { model: "m", input: "Hi", store: false }, reply)).toMatchObject({
      api: "openai-responses",
      parameters: { store: false },
      answeringModel: "m-1",
      text: "Yes.",
      toolCalls: [{ name: "find", arguments: "{}" }],
      usage: { input: 5, output: 6, reasoning: 4 },
      finishReason: "completed",
    });
  });

  test("a stream that broke off gives the text that came, and no usage", async () => {
    const reply = sse(`${events(...begun)}data: {"type":"resp`, { "content-length": "9999" });
    const call = await read("/v1/responses", { model: "m", input: "Hi" }, reply);
    expect(call).toMatchObject({ text: "Ye", finishReason: "in_progress" });
    expect(call).not.toHaveProperty("usage");
  });

  test("completions and embeddings", async () => {
    const completed = await read("/v1/completions", { model: "m", prompt: "2+" }, json({ choices: [{ text: "2" }] }));
    expect(completed).toMatchObject({ api: "openai-completions", text: "2" });
    const vectors = json({ model: "e-1", data: [{ embedding: [1] }], usage: { prompt_tokens: 1 } });
    expect(await read("/v1/embeddings", { model: "e", input: ["a"], dimensions: 1 }, vectors)).toStrictEqual({
      exchange: 0,
      api: "openai-embeddings",
      streamed: false,
      requestedModel: "e",
      parameters: { dimensions: 1 },
      answeringModel: "e-1",
      usage: { input: 1 },
    });
  });
});

describe("Anthropic", () => {
  const message = { id: "msg_1", type: "message", model: "c-1", stop_reason: null, content: [] };
  const plain = {
    ...message,
    stop_reason: "tool_use",
    usage: { input_tokens: 7, output_tokens: 12 },
    content: [
      { type: "thinking", thinking: "Hmm" },
      { type: "text", text: "Let me look." },
      { type: "tool_use", name: "find", input: { q: 1 } },
    ],
  };
  const start = (index: number, content_block: object) => ({ type: "content_block_start", index, content_block });
  const delta = (index: number, delta: object) => ({ type: "content_block_delta", index, delta });
  const streamed = events(
    { type: "message_start", message: { ...message, usage: { input_tokens: 7, output_tokens: 1 } } },
    start(0, { type: "thinking", thinking: "" }),
    delta(0, { type: "thinking_delta", thinking: "Hmm" }),
    start(1, { type: "text", text: "" }),
    { type: "ping" },
    delta(1, { type: "text_delta", text: "Let me " }),
    delta(1, { type: "text_delta", text: "look." }),
    start(2, { type: "tool_use", name: "find", input: {} }),
    delta(2, { type: "input_json_delta", partial_json: '{"q"' }),
    delta(2, { type: "input_json_delta", partial_json: ":1}" }),
    { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { input_tokens: null, output_tokens: 12 } },
    { type: "message_stop" },
  );
  const id = { "request-id": "req_9" };

  test.each([json(plain, id), sse(streamed, id)])("a message, plain or streamed (%#)", async (reply) => {
    expect(await read("/v1/messages", { model: "c", max_tokens: 99, system: "Be brief", messages }, reply)).toEqual({
      exchange: 0,
      api: "anthropic-messages",
      streamed: reply.includes("event-stream"),
      requestedModel: "c",
      parameters: { max_tokens: 99 },
      answeringModel: "c-1",
      requestId: "req_9",
      responseId: "msg_1",
      usage: { input: 7, output: 12 },
      text: "Let me look.",
      toolCalls: [{ name: "find", arguments: '{"q":1}' }],
      finishReason: "tool_use",
    });
  });

  test("an error in the middle of a stream", async () => {
    const reply = sse(events({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }));
    expect(await read("/v1/messages", { model: "c", messages }, reply)).toMatchObject({ error: "Overloaded" });
  });
});

describe("Gemini", () => {
  const part = (parts: object[], more = {}) => ({ candidates: [{ content: { parts }, ...more }], modelVersion: "g-1" });
  const usageMetadata = { promptTokenCount: 2, candidatesTokenCount: 3, totalTokenCount: 9, thoughtsTokenCount: 4 };
  const end = (text: string) => ({ ...part([{ text }], { finishReason: "STOP" }), usageMetadata, responseId: "r1" });
  const pieces = [part([{ text: "Hmm", thought: true }, { text: "Good " }]), end("day")];

  test.each([
    ["generateContent", json(end("Good day"))],
    ["streamGenerateContent?alt=sse", sse(events(...pieces))],
    ["streamGenerateContent", json(pieces)],
  ])("%s", async (method, reply) => {
    const request = { contents: [{ parts: [{ text: "Hi" }] }], generationConfig: { topK: 3 } };
    expect(await read(`/v1beta/models/g:${method}`, request, reply)).toEqual({
      exchange: 0,
      api: "gemini-generate",
      streamed: method !== "generateContent",
      requestedModel: "g",
      parameters: { generationConfig: { topK: 3 } },
      answeringModel: "g-1",
      responseId: "r1",
      usage: { input: 2, output: 3, total: 9, reasoning: 4 },
      text: "Good day",
      finishReason: "STOP",
    });
  });
});

test("another service with a like path is no model call", async () => {
  expect(await read("/channels/1/messages", { content: "Hi" }, json({ id: "1" }))).toBeUndefined();
  expect(await read("/v1/surveys/2/responses", { input: "5 stars" }, json({ id: "1" }))).toBeUndefined();
});

test("with its bodies withheld, a call has only what its heads say", async () => {
  const reply = json({ model: "m-1" }, { "x-request-id": "req_1" });
  const call = await read("/v1/chat/completions", { model: "m", messages }, reply, { wire: { withhold: true } });
  expect(call).toStrictEqual({ exchange: 0, api: "openai-chat", streamed: false, parameters: {}, requestId: "req_1" });
});

test.each([
  ["a proxy's page", response("<h1>Bad gateway</h1>", {}, "502 Bad Gateway")],
  ["corrupt gzip", response("not gzip", { "content-encoding": "gzip" })],
  ["null", json(null)],
])("%s leaves the request's side readable", async (_, reply) => {
  const call = await read("/v1/chat/completions", { model: "m", messages }, reply);
  expect(call).toMatchObject({ requestedModel: "m" });
  expect(call).not.toHaveProperty("text");
});

test("members of any type in any place give text or nothing", () => {
  const names = `choices message delta content text usage tool_calls function name arguments index type response output
    candidates parts functionCall usageMetadata content_block model partialArgs jsonPath item contentBlockIndex toolUse`.split(
    /\s+/,
  );
  const part = fc.anything({ key: fc.constantFrom(...names), maxDepth: 5 });
  const property = fc.property(fc.array(part), (parts) => {
    for (const dialect of DIALECTS) {
      const { text = "", answeringModel = "" } = dialect.read(parts);
      expect([typeof text, typeof answeringModel]).toEqual(["string", "string"]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

const chat = ["/v1/chat/completions", { model: "m", messages }] as const;
const chunks = (...deltas: object[]) => sse(events(...deltas.map((delta) => ({ choices: [{ index: 0, delta }] }))));
const lines = (...parts: object[]) => response(parts.map((part) => `${JSON.stringify(part)}\n`).join(""));
const piece = (functionCall: object) => ({ candidates: [{ content: { parts: [{ functionCall }] } }] });

/** Nothing reads the checksums, so they are zero. */
function awsEvent(payload: object, header = ":event-type") {
  const [headers, body] = [
    Buffer.from(`${String.fromCharCode(header.length)}${header}\x07\0\x01x`),
    Buffer.from(JSON.stringify(payload)),
  ];
  const prelude = Buffer.alloc(12);
  prelude.writeUInt32BE(16 + headers.length + body.length);
  prelude.writeUInt32BE(headers.length, 4);
  return Buffer.concat([prelude, headers, body, Buffer.alloc(4)]);
}
const wrapped = (...parts: object[]) =>
  parts.map((part) => awsEvent({ bytes: Buffer.from(JSON.stringify(part)).toString("base64") }));

test.each([
  [
    "a legacy function_call",
    ...chat,
    chunks({ function_call: { name: "find", arguments: "{" } }, { function_call: { arguments: "}" } }),
    { toolCalls: [{ name: "find", arguments: "{}" }] },
  ],
  [
    "two calls under one index",
    ...chat,
    chunks(...["a", "b"].map((id) => ({ tool_calls: [{ index: 0, id, function: { name: id, arguments: "{}" } }] }))),
    {
      toolCalls: [
        { name: "a", arguments: "{}" },
        { name: "b", arguments: "{}" },
      ],
    },
  ],
  [
    "a spoken answer",
    ...chat,
    chunks({ audio: { transcript: "Good " } }, { audio: { transcript: "day", data: "AAAA" } }),
    { text: "Good day" },
  ],
  [
    "Groq's usage",
    ...chat,
    sse(events({ choices: [], x_groq: { usage: { prompt_tokens: 3, completion_tokens: 4 } } })),
    { usage: { input: 3, output: 4 } },
  ],
  [
    "Moonshot's usage",
    ...chat,
    sse(events({ choices: [{ usage: { prompt_tokens: 3, cached_tokens: 2 } }] })),
    { usage: { input: 3, cachedInput: 2 } },
  ],
  [
    "a stored prompt, cut short inside a call",
    "/v1/responses",
    { prompt: { id: "pmpt_1" } },
    sse(
      events(
        {
          type: "response.output_item.added",
          output_index: 0,
          item: { type: "function_call", name: "find", arguments: "" },
        },
        { type: "response.function_call_arguments.delta", output_index: 0, delta: '{"q' },
      ),
    ),
    { toolCalls: [{ name: "find", arguments: '{"q' }] },
  ],
  [
    "Gemini's arguments in pieces",
    "/v1/models/g:streamGenerateContent",
    { contents: [] },
    sse(
      events(
        piece({ name: "add", willContinue: true }),
        piece({ partialArgs: [{ jsonPath: "$.items[0].name", stringValue: "ap" }] }),
        piece({
          partialArgs: [
            { jsonPath: "$.items[0].name", stringValue: "ple" },
            { jsonPath: "$['__proto__'].n", numberValue: 0 },
          ],
        }),
        piece({}),
      ),
    ),
    { toolCalls: [{ name: "add", arguments: '{"items":[{"name":"apple"}],"__proto__":{"n":0}}' }] },
  ],
  [
    "Ollama's chat",
    "/api/chat",
    { model: "llama", messages },
    lines(
      { model: "llama", message: { content: "One ", thinking: "Hm" } },
      { message: { content: "moment", tool_calls: [{ function: { name: "find", arguments: { q: 1 } } }] } },
      { done: true, done_reason: "stop", prompt_eval_count: 5, eval_count: 6 },
    ),
    {
      api: "ollama-chat",
      streamed: true,
      text: "One moment",
      toolCalls: [{ name: "find", arguments: '{"q":1}' }],
      usage: { input: 5, output: 6 },
      finishReason: "stop",
    },
  ],
  [
    "Ollama's generate",
    "/api/generate",
    { model: "llama", prompt: "Hi" },
    json({ response: "Ho" }),
    { api: "ollama-generate", text: "Ho" },
  ],
  [
    "Ollama's embed",
    "/api/embed",
    { model: "e", input: "Hi" },
    json({ prompt_eval_count: 2 }),
    { api: "ollama-embeddings", usage: { input: 2 } },
  ],
  [
    "Claude's stream on Bedrock, throttled halfway",
    "/model/us.anthropic.claude-v1%3A0/invoke-with-response-stream",
    { messages },
    response(
      Buffer.concat([
        ...wrapped(
          { message: { usage: { input_tokens: 1, cache_creation_input_tokens: 9 } } },
          { index: 0, content_block: { type: "text", text: "Hé" } },
        ),
        awsEvent({ message: "Slow down" }, ":exception-type"),
        awsEvent({ cut: "short" }).subarray(0, 20),
      ]),
    ),
    {
      api: "anthropic-messages",
      requestedModel: "us.anthropic.claude-v1:0",
      text: "Hé",
      usage: { input: 1, cacheWrite: 9 },
      error: "Slow down",
    },
  ],
  [
    "Llama's stream on Bedrock",
    "/model/meta.llama3/invoke-with-response-stream",
    { prompt: "Hi" },
    response(
      Buffer.concat(
        wrapped(
          { generation: "H" },
          {
            generation: "o",
            stop_reason: "stop",
            "amazon-bedrock-invocationMetrics": { inputTokenCount: 1, outputTokenCount: 2 },
          },
        ),
      ),
    ),
    { api: "bedrock-invoke", text: "Ho", usage: { input: 1, output: 2 }, finishReason: "stop" },
  ],
  [
    "Cohere's error",
    "/v2/chat",
    { model: "c", messages },
    json({ message: "No such model" }, {}, "404 Not Found"),
    { error: "No such model" },
  ],
])("%s", async (_, path, request, reply, expected) => {
  expect(await read(path, request, reply)).toMatchObject(expected);
});

test("a transcription, whose request is a form", async () => {
  const { url } = await rawServer(json({ text: "Good day", usage: { input_tokens: 4, output_tokens: 2 } }));
  const form = new FormData();
  form.set("model", "scribe");
  form.set("file", new Blob(["sound"]), "a.wav");
  const post = async () => (await fetch(`${url}/v1/audio/transcriptions`, { method: "POST", body: form })).text();
  expect(await callsIn(await recorded(stage("call", post)))).toMatchObject([
    { api: "openai-transcriptions", requestedModel: "scribe", parameters: {}, text: "Good day", usage: { input: 4 } },
  ]);
});
