// Streams that outlive their stage.
import { ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { streamText } from "ai";
import { describe, expect, test } from "vitest";
import { current, run, stage } from "../../../src/entry/record.js";
import { canary } from "../../capture/owner.js";
import { tempDir } from "../../support/project.js";
import { chunk, chunkedHead, rawServer } from "../../support/raw-server.js";
import {
  aiModel,
  anthropic,
  bedrock,
  bedrockDelta,
  chat,
  converse,
  gemini,
  joined,
  langchain,
  openai,
  openaiDelta,
} from "./clients.js";
import { expectNoTrace, record, stored } from "./recorded.js";
import { answerTo, ECHO_KEY, serveVendors } from "./vendors.js";

const openaiStream = (origin, key, prompt) =>
  openai(origin, key).chat.completions.create({ ...chat(prompt), stream: true });
const textOf = (text: string) => Array.from(text.matchAll(/"content":"([^"]*)"/g), (match) => match[1]).join("");
const anthropicStream = (origin, key, prompt) =>
  anthropic(origin, key).messages.stream({ ...chat(prompt), max_tokens: 9 });

/** `open` is the stage. `read` gets what the stage's call returned, and gives the answer. */
const USES = [
  { name: "openai's stream", open: openaiStream, read: async (call) => joined(await call, openaiDelta) },
  {
    name: "openai's stream inside a plain result",
    open: async (...args) => ({ sources: [1], stream: await openaiStream(...args) }),
    read: async (call) => joined((await call).stream, openaiDelta),
  },
  {
    name: "tee()",
    open: openaiStream,
    read: async (call) => (await Promise.all((await call).tee().map((half) => joined(half, openaiDelta))))[1],
  },
  {
    name: "toReadableStream()",
    open: openaiStream,
    read: async (call) => textOf(await new Response((await call).toReadableStream()).text()),
  },
  {
    name: "withResponse()",
    open: openaiStream,
    read: async (call) => joined((await call.withResponse()).data, openaiDelta),
  },
  { name: "asResponse()", open: openaiStream, read: async (call) => textOf(await (await call.asResponse()).text()) },
  {
    name: "a generator",
    async *open(...args) {
      for await (const part of await openaiStream(...args)) yield openaiDelta(part) ?? "";
    },
    read: (call) => joined(call, (text) => text),
  },
  { name: "Anthropic's helper, awaited", open: anthropicStream, read: (call) => call.finalText() },
  {
    name: "Anthropic's helper, iterated",
    open: anthropicStream,
    read: (call) => joined(call, (event) => event.delta?.text),
  },
  {
    name: "streamText() with hold()",
    open(origin, key, prompt) {
      const release = current().hold();
      return streamText({ model: aiModel(origin, key), prompt, onFinish: ({ text }) => release(text) });
    },
    read: (call) => joined(call.textStream, (text) => text),
  },
  {
    name: "LangChain's stream",
    open: (origin, key, prompt) => langchain(origin, key).stream(prompt),
    read: async (call) => joined(await call, (part) => part.text),
  },
  {
    name: "Gemini's stream",
    open: (origin, key, contents) => gemini(origin, key).generateContentStream({ model: "stand-in", contents }),
    read: async (call) => joined(await call, (part) => part.text),
  },
  {
    name: "Bedrock's stream",
    protocol: "h2c" as const,
    open: (origin, key, prompt) => bedrock(origin, key).send(new ConverseStreamCommand(converse(prompt))),
    read: async (call) => joined((await call).stream, bedrockDelta),
  },
];

describe.each(USES)("$name", ({ open, read, protocol }) => {
  async function use(prompt: string) {
    const { origin, calls } = await serveVendors(protocol);
    const key = canary();
    const generate = stage("generate", (question: string) => open(origin, key, question));
    return { key, calls, ...(await record(() => read(generate(prompt)), { stages: [generate] })) };
  }

  test("is recorded whole, in its stage", async () => {
    const { value, error, exchanges, calls, closed } = await use("Is it long enough to come in pieces?");
    expect([value, error]).toEqual([answerTo("Is it long enough to come in pieces?"), undefined]);
    expect(exchanges).toMatchObject([{ node: "generate", state: "complete", response: { bytes: calls[0].sent } }]);
    expect(closed.complete).toBe(true);
  });

  test("keeps no trace of a key that the model spells out", async () => {
    const { value, key, closed } = await use(ECHO_KEY);
    expect(value).toBe(answerTo(ECHO_KEY, key));
    expectNoTrace(closed.dir, key);
  });
});

test("the application gets the very stream, and may read it after the run's function has returned", async () => {
  const { origin } = await serveVendors();
  let made: unknown;
  const generate = stage("generate", async () => (made = await openaiStream(origin, canary(), "Later")));
  const { value, closed } = await run({ dir: tempDir(), stages: [generate] }, () => generate());
  expect(value).toBe(made);
  expect(await joined(value, openaiDelta)).toBe(answerTo("Later"));
  expect((await stored(await closed)).exchange.state).toBe("complete");
});

test("a stream that the application leaves is partial, and the stage is no failure", async () => {
  const { origin } = await serveVendors();
  const generate = stage("generate", () => openaiStream(origin, canary(), "word ".repeat(200)));
  const { exchange, records } = await record(async () => {
    for await (const _ of await generate()) break;
  });
  expect(exchange).toMatchObject({ state: "partial", response: { entry: { partial: expect.any(String) } } });
  expect(records[0].outcome.class).toBe("ok");
});

test("a run waits for a body that never ends only as long as closeTimeout", async () => {
  const server = await rawServer(({ send }) => send(chunkedHead(), chunk("so far")));
  const download = stage("download", () => fetch(server.origin));
  const { exchange, closed } = await record(() => download(), { stages: [download], closeTimeout: 50 });
  expect(exchange).toMatchObject({ state: "partial", response: { wire: server.exchanges[0].sent } });
  expect(closed.complete).toBe(false);
});
