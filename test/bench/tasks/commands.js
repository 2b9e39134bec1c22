// A support desk's store, and what the library's entries are asked of it. `answer` is also the module to replay.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { current, run, stage } from "stagewire";
import { prose, seeded } from "../services.js";

const PAGES = 50;
const CHUNKS_IN_PAGE = 8;
const chunkOf = (page, number) => prose(seeded(`chunk ${page} ${number}`), 90);

const split = stage("split", (document, text) => {
  const pieces = text.split("\n\n");
  current().chunks("chunks", text, pieces, { document });
  return pieces;
});

export const retrieve = stage(
  "retrieve",
  (question) => {
    const random = seeded(question);
    const below = (limit) => Math.floor(random() * limit);
    return Array.from({ length: 4 }, () => chunkOf(below(PAGES), below(CHUNKS_IN_PAGE)));
  },
  { rederivable: true, instrument: { id: "index", version: "1.0.0" } },
);

const model = stage("model", async (messages) => {
  const body = JSON.stringify({ model: "gpt-4o", messages });
  const response = await fetch(`${process.env.DESK_VENDOR}/v1/chat/completions`, { method: "POST", body });
  return (await response.json()).choices[0].message;
});

const tool = stage("tool", ({ order }) => ({ order, status: "shipped", note: prose(seeded(order), 40) }));

/** Retrieves four chunks and asks a model, which calls a tool first for one question in four. */
export default async function answer(question) {
  const messages = [{ role: "user", content: [...retrieve(question), question].join("\n\n") }];
  for (;;) {
    const message = await model(messages);
    const [call] = message.tool_calls ?? [];
    if (!call) return message.content;
    const content = JSON.stringify(tool(JSON.parse(call.function.arguments)));
    messages.push(message, { role: "tool", tool_call_id: call.id, content });
  }
}

async function startVendor() {
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    const random = seeded(messages.at(-1).content);
    const lookUp = { name: "order", arguments: JSON.stringify({ order: prose(random, 2) }) };
    const message =
      messages.length === 1 && random() < 0.25
        ? { role: "assistant", content: null, tool_calls: [{ id: "call_1", type: "function", function: lookUp }] }
        : { role: "assistant", content: prose(random, 120) };
    const usage = { prompt_tokens: 500 * messages.length, completion_tokens: 160 };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ model: "gpt-4o-2024-08-06", choices: [{ message }], usage }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  process.env.DESK_VENDOR = `http://127.0.0.1:${server.address().port}`;
}

/** Records the questions from `first` on, packed, each for a user of its own. Before question 0 comes the ingest. */
export async function fill({ dir, first, count, recipient }) {
  if (!process.env.DESK_VENDOR) await startVendor();
  async function record(options, work) {
    const encrypt = recipient && { to: [recipient] };
    const { id, error } = await (await run({ dir, packed: true, encrypt, ...options }, work)).closed;
    assert.ifError(error);
    return id;
  }
  if (first === 0) {
    await record({ stages: [split] }, () => {
      for (let page = 0; page < PAGES; page++) {
        const chunks = Array.from({ length: CHUNKS_IN_PAGE }, (_, number) => chunkOf(page, number));
        split(`handbook/${page}.md`, chunks.join("\n\n"));
      }
    });
  }
  const ids = [];
  for (let number = first; number < first + count; number++) {
    const input = `Order #${number}: ${prose(seeded(`question ${number}`), 14)}?`;
    ids.push(await record({ stages: [retrieve, model, tool], input, tags: { user: `u-${number}` } }, answer));
  }
  return { ids, vendor: process.env.DESK_VENDOR };
}
