// A stand-in for OpenAI, for the two services. Every answer that has text ends in the mark of its question.
import { setImmediate } from "node:timers/promises";
import { marksIn } from "./payloads.js";
import { prose, seeded } from "./services.js";

const EVENTS = 300;
const random = seeded("vendor");
const newId = (prefix) => `${prefix}${Math.floor(random() * 2 ** 32).toString(36)}`;

export async function answerAsVendor(body, response) {
  const { model, input, stream } = JSON.parse(body);
  response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
  if (input) {
    const embedding = Buffer.from(new Float32Array(1536).map(() => random() - 0.5).buffer).toString("base64");
    return response.end(JSON.stringify({ model, data: [{ index: 0, embedding }] }));
  }
  const mark = marksIn(body)[0].replace("-in-", "-out-");
  const head = { id: newId("chatcmpl-"), created: 1_800_000_000, model: `${model}-2026-01-01` };
  if (stream) return streamWords(response, { ...head, object: "chat.completion.chunk" }, mark);
  const search = { name: "search", arguments: JSON.stringify({ query: prose(random, 6) }) };
  const tool_calls = [{ id: newId("call_"), type: "function", function: search }];
  const message = { role: "assistant", content: `${prose(random, 27)} ${mark}`, tool_calls };
  const choices = [{ index: 0, message, finish_reason: "tool_calls" }];
  response.end(JSON.stringify({ ...head, object: "chat.completion", choices }));
}

async function streamWords(response, head, mark) {
  for (let sent = 1; sent <= EVENTS; sent++) {
    const delta = { content: sent < EVENTS ? `${prose(random, 1)} ` : mark };
    response.write(`data: ${JSON.stringify({ ...head, choices: [{ index: 0, delta, finish_reason: null }] })}\n\n`);
    if (sent % 10 === 0) await setImmediate();
  }
  response.end("data: [DONE]\n\n");
}
