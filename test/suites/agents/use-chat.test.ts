// What `show STORE` says was asked and answered, against what the client of `useChat` really sent and got.
import { createServer } from "node:http";
import { json as readJson } from "node:stream/consumers";
import { createOpenAI } from "@ai-sdk/openai";
import {
  AbstractChat,
  convertToModelMessages,
  DefaultChatTransport,
  generateText,
  stepCountIs,
  streamText,
  TextStreamChatTransport,
  tool,
} from "ai";
import { expect, test } from "vitest";
import { z } from "zod";
import { drain } from "../../../src/entry/record.js";
import { recordHandler } from "../../../src/entry/server.js";
import { stageModel, stageTools } from "../../../src/integrations/index.js";
import { json } from "../../catalog/support.js";
import { tempDir } from "../../support/project.js";
import { listen } from "../../support/raw-server.js";

/** The class behind `useChat`, with plain state in place of React's. */
class Chat extends AbstractChat<any> {
  constructor(transport) {
    const messages: any[] = [];
    const state: any = {
      status: "ready",
      messages,
      pushMessage: (message) => state.messages.push(message),
      popMessage: () => state.messages.pop(),
      replaceMessage: (at, message) => state.messages.splice(at, 1, message),
      snapshot: structuredClone,
    };
    super({ transport, state });
  }
}

const search = { index: 0, id: "c1", type: "function", function: { name: "search", arguments: '{"query":"hours"}' } };

/** A chat with a route, whose model gives `replies` in turn. */
async function chatWith(replies: (string | object)[], route, Transport: any = DefaultChatTransport) {
  const vendor = createServer(async (request, response) => {
    const { stream }: any = await readJson(request);
    const reply = replies.shift();
    const message: any = typeof reply === "string" ? { content: reply } : reply;
    const finish_reason = message.tool_calls ? "tool_calls" : "stop";
    response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
    if (!stream) return response.end(JSON.stringify({ choices: [{ index: 0, message, finish_reason }] }));
    const deltas = [...message.content.match(/.{1,4}/gs).map((content) => ({ content })), { ...message, content: "" }];
    for (const delta of deltas) response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta }] })}\n\n`);
    response.end(`data: ${JSON.stringify({ choices: [{ index: 0, delta: {}, finish_reason }] })}\n\ndata: [DONE]\n\n`);
  });
  const model = stageModel(createOpenAI({ baseURL: `${await listen(vendor)}/v1`, apiKey: "unused" }).chat("m"));
  const execute = async () => ({ answer: (await generateText({ model, prompt: "Look it up." })).text });
  const tools = stageTools({ search: tool({ inputSchema: z.object({ query: z.string() }), execute }) });
  const dir = tempDir();
  const handler = recordHandler({ dir }, async (request: Request) => {
    const messages = await convertToModelMessages((await request.json()).messages);
    return route({ model, tools, messages, stopWhen: stepCountIs(3) });
  });
  const chat = new Chat(
    new Transport({ api: "http://127.0.0.1/chat", fetch: (url, init) => handler(new Request(url, init)) }),
  );
  const textsOf = (role: string) =>
    chat.messages
      .filter((message) => message.role === role)
      .map(({ parts }) => parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n"));
  async function shown() {
    await drain();
    return (await json("show", dir)).runs;
  }
  return { chat, textsOf, shown };
}

test("each turn has its own question and all of its answer, beside tools, images and a title", async () => {
  const { chat, textsOf, shown } = await chatWith(
    [
      { content: "Let me look.", tool_calls: [search] },
      "A tool's own",
      "At nine 🕘.",
      "Title",
      "A door.",
      "Title",
      "A cat.",
      "Title",
    ],
    (options) =>
      streamText({
        ...options,
        onFinish: async () => void (await generateText({ model: options.model, prompt: "Give a title." })),
      }).toUIMessageStreamResponse(),
  );
  const files = [{ type: "file" as const, mediaType: "image/png", url: "data:image/png;base64,AAAA" }];
  await chat.sendMessage({ text: "When do you open?" });
  await chat.sendMessage({ text: "What is this?", files });
  await chat.sendMessage({ files });
  const runs = await shown();
  expect(textsOf("assistant")).toEqual(["Let me look.\n\nAt nine 🕘.", "A door.", "A cat."]);
  expect(runs.map(({ answered }) => answered)).toEqual(textsOf("assistant"));
  expect(runs.map(({ asked }) => asked ?? "")).toEqual(textsOf("user"));
  expect(runs[2].notes).toEqual([{ about: "asked", text: "The message has no text, only: file" }]);
  expect(runs.filter((run) => "modelWrote" in run)).toEqual([]);
});

test.each([
  ["toUIMessageStreamResponse", DefaultChatTransport],
  ["toTextStreamResponse", TextStreamChatTransport],
])("what a transform redacted is not the answer of %s", async (method, Transport) => {
  const experimental_transform = () =>
    new TransformStream({
      transform: (part, out) =>
        out.enqueue(part.type === "text-delta" ? { ...part, text: part.text.replace(/\d/g, "#") } : part),
    });
  const route = (options) => streamText({ ...options, experimental_transform })[method]();
  const { chat, textsOf, shown } = await chatWith(["Call 5550."], route, Transport);
  await chat.sendMessage({ text: "Her number?" });
  expect(textsOf("assistant")).toEqual(["Call ####."]);
  expect(await shown()).toMatchObject([{ asked: "Her number?", answered: "Call ####.", modelWrote: "Call 5550." }]);
});

test("a draft that the handler blocked is not the answer", async () => {
  const { chat, shown } = await chatWith(["A rude draft."], async (options) => {
    await generateText(options);
    return new Response("Blocked.", { status: 403 });
  });
  await chat.sendMessage({ text: "Insult me." });
  expect(chat.error?.message).toBe("Blocked.");
  const notes = [{ about: "answered", text: "The status was 403." }];
  expect(await shown()).toMatchObject([{ answered: "Blocked.", modelWrote: "A rude draft.", notes }]);
});
