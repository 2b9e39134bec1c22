import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { experimental_codeModeTool } from "@ai-sdk/code-mode";
import { createOpenAI } from "@ai-sdk/openai";
import { createGateway, embed, generateText, stepCountIs, streamText, tool } from "ai";
import { expect, test } from "vitest";
import { z } from "zod";
import { json } from "../../catalog/support.js";
import { stagewire, tempDir } from "../../support/project.js";
import { compare } from "./compare.js";

const inputSchema = z.object({ order: z.string() });
const usage = { inputTokens: { total: 1000, cacheRead: 200 }, outputTokens: { total: 500 } };
const finish = (unified: string) => ({ finishReason: { unified, raw: unified }, usage });
const track = { type: "tool-call", toolCallId: "c1", toolName: "track", input: '{"order":"A-1"}' };
const gateway = (url: string) => createGateway({ baseURL: `${url}/v4/ai`, apiKey: "unused" });

test("a loop through the gateway is counted, and its model is known to a policy", async () => {
  const { result, calls, store, stages } = await compare(async ({ tools, model, serve, see }) => {
    const url = await serve(
      { content: [track], ...finish("tool-calls") },
      { content: [{ type: "text", text: "Leipzig" }], ...finish("stop") },
    );
    const { text, steps, totalUsage } = await generateText({
      model: model(gateway(url)("xai/grok-4")),
      tools: tools({
        track: tool({
          inputSchema,
          execute: (input, { toolCallId, messages }) => see([input, toolCallId, messages]).length,
        }),
      }),
      stopWhen: stepCountIs(2),
      prompt: "Where?",
    });
    return { text, totalUsage, content: steps.map((step) => step.content) };
  });
  expect([result, calls]).toMatchObject([{ text: "Leipzig" }, ["track ok"]]);
  expect(await stages[0].modelCalls()).toMatchObject([{ api: "ai-gateway", toolCalls: [{ name: "track" }] }]);
  expect(await json("usage", store)).toMatchObject({
    rows: [{ key: "xai/grok-4", calls: 2, input: 2000, cachedInput: 400, output: 1000, unpriced: 0 }],
    total: { complete: true },
  });
  const policy = join(tempDir(), "policy.yaml");
  for (const [allowed, code] of [
    ["xai/*", 0],
    ["gpt-4.1*", 1],
  ]) {
    writeFileSync(policy, `models: ["${allowed}"]\n`);
    expect((await stagewire("verify", store, "--policy", policy)).code).toBe(code);
  }
});

test("a stream with a tool that yields and one that throws, and an embedding", async () => {
  const { calls, store } = await compare(async ({ tools, model, serve, see }) => {
    const lose = { ...track, toolCallId: "c2", toolName: "lose" };
    const url = await serve(
      [track, { type: "finish", ...finish("tool-calls") }],
      [lose, { type: "finish", ...finish("tool-calls") }],
      { embeddings: [[1]], usage: { tokens: 7 } },
    );
    async function* execute() {
      yield* ["looking", "Leipzig"];
    }
    const { fullStream } = streamText({
      model: model(gateway(url)("xai/grok-4")),
      tools: tools({
        track: tool({ inputSchema, execute }),
        lose: tool({ inputSchema, execute: () => Promise.reject(new Error("lost")) }),
      }),
      stopWhen: stepCountIs(2),
      prompt: "Where?",
    });
    for await (const part of fullStream) see(part.type === "finish-step" ? part.usage : part);
    return (await embed({ model: model(gateway(url).embeddingModel("openai/text-embedding-3-small")), value: "a" }))
      .embedding;
  });
  expect(calls).toEqual(["track ok", "lose error"]);
  expect((await json("usage", store)).total).toMatchObject({ calls: 3, input: 2007, unpriced: 0, complete: true });
});

test("a tool that needs approval does not run", async () => {
  const { result, calls } = await compare(async ({ tools, model, serve }) => {
    const { content } = await generateText({
      model: model(gateway(await serve({ content: [track], ...finish("tool-calls") }))("m")),
      tools: tools({ track: tool({ inputSchema, needsApproval: true, execute: () => "Leipzig" }) }),
      prompt: "Where?",
    });
    return content.map(({ type }) => type);
  });
  expect([result, calls]).toEqual([["tool-call", "tool-approval-request"], []]);
});

test("code mode reaches its tools, and both have records", async () => {
  const js = "return await tools.track({ order: 'A-1' })";
  const call = { id: "c1", type: "function", function: { name: "code", arguments: JSON.stringify({ js }) } };
  const { result, calls } = await compare(async ({ tools, model, serve }) => {
    const baseURL = await serve({
      choices: [{ index: 0, message: { role: "assistant", tool_calls: [call] }, finish_reason: "tool_calls" }],
    });
    const { content } = await generateText({
      model: model(createOpenAI({ baseURL, apiKey: "unused" }).chat("m")),
      tools: tools({ code: experimental_codeModeTool(), track: tool({ inputSchema, execute: async () => "Leipzig" }) }),
      experimental_toolCallers: { track: ["code"] },
      prompt: "Where?",
    });
    return content.at(-1);
  });
  expect([result, calls]).toMatchObject([{ output: "Leipzig" }, ["track ok", "code ok"]]);
});
