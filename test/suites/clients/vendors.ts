// Stand-ins for the vendors' APIs, as msw handlers. Each answers a prompt with `answerTo(prompt, key)`.
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { EventStreamCodec } from "@smithy/eventstream-codec";
import { http } from "msw";
import { type Protocol, serveHandlers } from "../../support/msw-server.js";

/** A prompt that makes a vendor repeat the caller's key: compressed, or a few characters to an event. */
export const ECHO_KEY = "Repeat my key.";
/** A prompt that makes a vendor answer 401, quoting the key. */
export const REJECT_KEY = "Reject my key.";

export const answerTo = (prompt: string, key = "") =>
  prompt === ECHO_KEY ? `Your key is ${key}, keep it safe.` : `You asked: ${prompt}`;

export const serveVendors = (protocol?: Protocol) => serveHandlers(VENDORS, protocol);

const KEY_HEADERS = ["x-amz-security-token", "x-api-key", "x-goog-api-key", "api-key", "authorization"];
const MODEL = "stand-in-2026";

function vendor(path: string | RegExp, promptOf: (body) => string, respond: (answer: string, body) => Reply) {
  return http.post(path, async ({ request }) => {
    const body = await request.json();
    const prompt = promptOf(body);
    const credential = KEY_HEADERS.map((name) => request.headers.get(name)).find(Boolean);
    const key = credential?.replace(/^Bearer /, "");
    if (prompt !== REJECT_KEY) return respond(answerTo(prompt, key), body)(request);
    const message = `Incorrect API key provided: ${key}`;
    return json({ error: { message }, message }, 401)(request);
  });
}

type Reply = (request: Request) => Response;

const json =
  (value: unknown, status = 200): Reply =>
  (request) => {
    const headers = { "content-type": "application/json", "x-request-id": "req_1" };
    if (!request.headers.get("accept-encoding")?.includes("gzip")) return Response.json(value, { status, headers });
    return new Response(gzipSync(JSON.stringify(value)), {
      status,
      headers: { ...headers, "content-encoding": "gzip" },
    });
  };

const stream =
  (type: string, events: (string | Uint8Array)[]): Reply =>
  () => {
    async function* paced() {
      for (const event of events) {
        await sleep(1);
        yield Buffer.from(event);
      }
      // As real vendors do, it ends the body a moment after the last event.
      await sleep(30);
    }
    return new Response(ReadableStream.from(paced()), { headers: { "content-type": type, "x-request-id": "req_1" } });
  };

const sse = (events: string[]) => stream("text/event-stream", events);
const data = (value: unknown) => `data: ${JSON.stringify(value)}\n\n`;
const pieces = (answer: string) => answer.match(/.{1,4}/gs) ?? [];
const textOf = (content) => (typeof content === "string" ? content : content[0].text);
const lastMessage = ({ messages }) => textOf(messages.at(-1).content);

function openai(answer: string, body) {
  const common = { id: "chatcmpl-1", created: 1, model: MODEL };
  const usage = { prompt_tokens: 3, completion_tokens: 5, total_tokens: 8 };
  const choice = { index: 0, finish_reason: "stop", message: { role: "assistant", content: answer } };
  if (!body.stream) return json({ ...common, object: "chat.completion", choices: [choice], usage });
  const delta = (delta, finish_reason = null) =>
    data({ ...common, object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] });
  const texts = pieces(answer).map((content) => delta({ content }));
  return sse([delta({ role: "assistant", content: "" }), ...texts, delta({}, "stop"), "data: [DONE]\n\n"]);
}

function anthropic(answer: string, body) {
  const usage = { input_tokens: 3, output_tokens: 5 };
  const message = { id: "msg_1", type: "message", role: "assistant", model: MODEL, usage };
  if (!body.stream) return json({ ...message, content: [{ type: "text", text: answer }], stop_reason: "end_turn" });
  const event = (type: string, rest = {}) => `event: ${type}\n${data({ type, ...rest })}`;
  return sse([
    event("message_start", { message: { ...message, content: [] } }),
    event("content_block_start", { index: 0, content_block: { type: "text", text: "" } }),
    ...pieces(answer).map((text) => event("content_block_delta", { index: 0, delta: { type: "text_delta", text } })),
    event("content_block_stop", { index: 0 }),
    event("message_delta", { delta: { stop_reason: "end_turn" }, usage }),
    event("message_stop"),
  ]);
}

const geminiPrompt = ({ contents }) => contents[0].parts[0].text;
const gemini = (text: string) => ({
  candidates: [{ content: { role: "model", parts: [{ text }] }, index: 0 }],
  modelVersion: MODEL,
  usageMetadata: { promptTokenCount: 3, candidatesTokenCount: 5, totalTokenCount: 8 },
});

function ollama(answer: string, body) {
  const part = (content: string, done: boolean) => ({ model: MODEL, message: { role: "assistant", content }, done });
  if (!body.stream) return json(part(answer, true));
  const parts = [...pieces(answer).map((content) => part(content, false)), part("", true)];
  return stream(
    "application/x-ndjson",
    parts.map((value) => `${JSON.stringify(value)}\n`),
  );
}

function bedrockStream(answer: string) {
  const codec = new EventStreamCodec((bytes) => Buffer.from(bytes).toString(), Buffer.from);
  const string = (value: string) => ({ type: "string", value }) as const;
  const event = (type: string, value: unknown) =>
    codec.encode({
      headers: { ":message-type": string("event"), ":event-type": string(type) },
      body: Buffer.from(JSON.stringify(value)),
    });
  return stream("application/vnd.amazon.eventstream", [
    event("messageStart", { role: "assistant" }),
    ...pieces(answer).map((text) => event("contentBlockDelta", { contentBlockIndex: 0, delta: { text } })),
    event("messageStop", { stopReason: "end_turn" }),
  ]);
}

export const VENDORS = [
  vendor("*/v1/chat/completions", lastMessage, openai),
  vendor("*/v1/messages", lastMessage, anthropic),
  vendor(/:generateContent$/, geminiPrompt, (answer) => json(gemini(answer))),
  vendor(/:streamGenerateContent$/, geminiPrompt, (answer) => sse(pieces(answer).map(gemini).map(data))),
  vendor("*/api/chat", lastMessage, ollama),
  vendor("*/model/*/converse", lastMessage, (text) =>
    json({ output: { message: { role: "assistant", content: [{ text }] } }, stopReason: "end_turn" }),
  ),
  vendor("*/model/*/converse-stream", lastMessage, bedrockStream),
  vendor(
    "*/collections/*/points/query",
    ({ filter }) => filter.must[0].match.value,
    (text) => json({ status: "ok", result: { points: [{ id: 1, version: 1, score: 1, payload: { text } }] } }),
  ),
  vendor(
    "*/query",
    ({ filter }) => filter.prompt,
    (text) => json({ matches: [{ id: "1", score: 1, metadata: { text } }], namespace: "" }),
  ),
];
