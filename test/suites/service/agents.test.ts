import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createMCPClient } from "@ai-sdk/mcp";
import { createOpenAI } from "@ai-sdk/openai";
import { getRequestListener } from "@hono/node-server";
import { tool as langChainTool, StructuredTool } from "@langchain/core/tools";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import * as agents from "@openai/agents-core";
import { embed, embedMany, generateText, stepCountIs, streamText, tool } from "ai";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { stageModel, stageTools } from "../../../src/entry/agent.js";
import { openRun } from "../../../src/entry/read.js";
import { current, run } from "../../../src/entry/record.js";
import { replay } from "../../../src/entry/replay.js";
import { recordHandler } from "../../../src/entry/server.js";
import { opened, recording } from "../../integrations/server/support.js";
import { stagewire, tempDir } from "../../support/project.js";
import { listen } from "../../support/raw-server.js";
import { carrier } from "./mcp-server.js";

async function record(fn: (dir: string) => any) {
  const dir = tempDir();
  const options = { dir, optional: ["model", "tool"], strict: true, policy: "fail-closed" as const };
  const { value, closed } = await run(options, () => fn(join(dir, current().runId!)));
  const recorded = await opened((await closed).dir);
  const calls = recorded.stages.map(({ node, outcome }) => `${node} ${recorded.record(node).instrument.id} ${outcome}`);
  const isMcp = (call: string) => call.startsWith("stagewire.mcp");
  const mcpCalls = calls.filter(isMcp).map((call) => call.replace(/^\S+ /, ""));
  return { ...recorded, value, calls: calls.filter((call) => !isMcp(call)), mcpCalls };
}

/** OpenAI's chat API. Offered a tool, it calls that first. The model's name says how it fails. */
async function vendor() {
  const server = createServer(async (request, response) => {
    const { model, messages, tools, stream, input }: any = await json(request);
    const send = (status: number, body: object) =>
      response
        .writeHead(status, { "content-type": "application/json", "x-account": "org-private" })
        .end(JSON.stringify(body));
    if (model === "down") return send(500, { error: { message: "Overloaded" } });
    if (input) return send(200, { data: input.map((text) => ({ embedding: [text.length, 0.5] })) });
    const call = {
      index: 0,
      id: "c1",
      type: "function",
      function: { name: tools?.[0].function.name, arguments: '{"order":"A-1"}' },
    };
    const calls = tools && messages.at(-1).role !== "tool";
    const message = calls ? { role: "assistant", tool_calls: [call] } : { role: "assistant", content: "In Leipzig." };
    const finish_reason = calls ? "tool_calls" : "stop";
    const usage = { prompt_tokens: 7, completion_tokens: 2 };
    if (!stream) return send(200, { model, choices: [{ index: 0, message, finish_reason }], usage });
    const event = (data: object) => response.write(`data: ${JSON.stringify(data)}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    event({ model, choices: [{ index: 0, delta: message }] });
    await sleep(20);
    if (model === "reset") return response.destroy();
    if (model === "stops-short") return response.end();
    if (model === "error-part") event({ error: { message: "Overloaded", type: "server_error" } });
    else event({ model, choices: [{ index: 0, delta: {}, finish_reason }], usage });
    response.end("data: [DONE]\n\n");
  });
  return createOpenAI({ baseURL: await listen(server), apiKey: "unused" });
}

const schema = z.object({ order: z.string() });

async function track({ order }) {
  if (order === "lost") throw new Error("No such order.");
  return `${order} is in Leipzig.`;
}

async function streamed(options: any) {
  const parts: any[] = [];
  try {
    for await (const part of streamText({ ...options, onError() {} }).fullStream) parts.push([part.type, part.text]);
  } catch (error: any) {
    parts.push(["threw", error.message]);
  }
  return parts;
}

describe("the AI SDK", () => {
  const generated = (options) =>
    generateText(options).then(({ text, response }) => [text, response.headers?.["x-account"]]);

  test.each([
    ["generateText", generated],
    ["streamText", streamed],
  ])("%s: each turn is on disk when it ends, and the application sees no change", async (_, ask) => {
    const model = (await vendor()).chat("gpt-test");
    const loop = { prompt: "Where is A-1?", stopWhen: stepCountIs(3), abortSignal: new AbortController().signal };
    const bare = await ask({ ...loop, model, tools: { track: tool({ inputSchema: schema, execute: track }) } });
    let onDisk: string[] = [];
    const recorded = await record((dir) => {
      const prepareStep = async ({ stepNumber }) => {
        if (stepNumber === 1) onDisk = (await openRun(dir)).stages.map(({ node }) => node);
      };
      const tools = stageTools({ track: tool({ inputSchema: schema, execute: track }) });
      return ask({ ...loop, model: stageModel(model), tools, prepareStep });
    });
    expect(recorded.value).toEqual(bare);
    expect(onDisk.sort()).toEqual(["model", "tool"]);
    expect(recorded.calls.sort()).toEqual(["model gpt-test ok", "model#2 gpt-test ok", "tool track ok"]);
    expect([recorded.complete, ...recorded.stages.map(({ parent }) => parent)]).toEqual([
      true,
      undefined,
      undefined,
      undefined,
    ]);
    expect(await recorded.stage("tool").args()).toEqual([{ order: "A-1" }]);
    expect(recorded.record("tool")).toMatchObject({
      inputs: [{ trust_class: "model-generated" }],
      outputs: [{ trust_class: "externally-sourced" }],
    });
    expect(await recorded.stage("model#2").modelCalls()).toMatchObject([{ text: "In Leipzig.", usage: { input: 7 } }]);
    expect(recorded.record("model#2").stagewire.exchanges).toMatchObject([{ state: "complete" }]);
    // The run's own output is kept as the application made it.
    expect((await recorded.everything()).replace(JSON.stringify(bare), "")).not.toMatch(/org-private|\$placeholder/);
  });

  test("two equal runs are the same to diff", async () => {
    const model = stageModel((await vendor()).chat("gpt-test"));
    const ask = () =>
      record(async () => [await streamed({ model, prompt: "Hi" }), await generated({ model, prompt: "Hi" })]);
    const { code, stdout } = await stagewire("diff", (await ask()).dir, (await ask()).dir);
    expect(code, stdout).toBe(0);
  });

  test("embeddings", async () => {
    const model = stageModel((await vendor()).embedding("embed-test"));
    const recorded = await record(async () => [
      (await embed({ model, value: "one" })).embedding,
      (await embedMany({ model, values: ["a", "bc"] })).embeddings.length,
    ]);
    expect(recorded.value).toEqual([[3, 0.5], 2]);
    expect(recorded.calls).toEqual(["model embed-test ok", "model#2 embed-test ok"]);
    expect(await recorded.stage("model").result()).toMatchObject({ embeddings: [[3, 0.5]] });
  });

  test("a vendor's 500 is an error, with its status and body", async () => {
    const model = stageModel((await vendor()).chat("down"));
    const recorded = await record(() =>
      generateText({ model, prompt: "Hi", maxRetries: 0 }).catch(({ statusCode }) => statusCode),
    );
    expect(recorded.value).toBe(500);
    expect(recorded.record("model").outcome).toMatchObject({
      status: "500",
      body: expect.stringContaining("Overloaded"),
    });
  });

  test.each(["down", "reset", "stops-short", "error-part"])("a stream that fails is an error: %s", async (name) => {
    const options = { model: (await vendor()).chat(name), prompt: "Hi", maxRetries: 0 };
    const recorded = await record(() => streamed({ ...options, model: stageModel(options.model) }));
    expect(recorded.value).toEqual(await streamed(options));
    expect(recorded.calls).toEqual([`model ${name} error`]);
    if (name !== "down")
      expect(await recorded.stage("model").result()).toContainEqual(expect.objectContaining({ delta: "In Leipzig." }));
    if (name === "error-part") expect(recorded.record("model").outcome.body).toBe("Overloaded");
  });

  test("an aborted stream is an error, and does not hold its run open", async () => {
    const [model, client] = [stageModel((await vendor()).chat("gpt-test")), new AbortController()];
    const onChunk = () => client.abort();
    const recorded = await record(() => streamed({ model, prompt: "Hi", abortSignal: client.signal, onChunk }));
    expect(recorded.record("model").emission.gaps).toEqual([]);
    expect(recorded.calls).toEqual(["model gpt-test error"]);
  });

  test("a tool may yield its progress", async () => {
    async function* execute() {
      yield "looking";
      yield "found";
    }
    const options = { model: (await vendor()).chat("gpt-test"), prompt: "Hi" };
    const recorded = await record(() =>
      generateText({
        ...options,
        model: stageModel(options.model),
        tools: stageTools({ track: tool({ inputSchema: schema, execute }) }),
      }),
    );
    expect(recorded.value.toolResults).toMatchObject([{ output: "found" }]);
    expect(await recorded.stage("tool").result()).toEqual(["looking", "found"]);
  });
});

test("a request to a Hono service with an agent in it replays, with its tool stubbed", async () => {
  const { options, next } = recording({ optional: ["model", "tool"], push: async () => pushes++ });
  let [lookUps, pushes] = [0, 0];
  const execute = async () => `Look-up ${++lookUps}`;
  const agent = {
    model: stageModel((await vendor()).chat("gpt-test")),
    tools: stageTools({ track: tool({ inputSchema: schema, execute }) }),
  };
  const app = new Hono()
    .use(bearerAuth({ token: "visitor" }))
    .post("/text", async (c) =>
      c.json(
        await generateText({ ...agent, prompt: await c.req.text(), stopWhen: stepCountIs(3) }).then(({ text }) => ({
          text,
        })),
      ),
    )
    .post("/stream", async (c) =>
      streamText({ ...agent, prompt: await c.req.text(), stopWhen: stepCountIs(3) }).toUIMessageStreamResponse(),
    );
  const handler = recordHandler(options, app.fetch);
  const origin = await listen(createServer(getRequestListener(handler)));
  const headers = { authorization: "Bearer visitor" };
  for (const path of ["/text", "/stream"]) {
    expect(await (await fetch(origin + path, { method: "POST", headers, body: "Where is A-1?" })).text()).toContain(
      "In Leipzig.",
    );
    const { dir } = await next();
    const stubbed = await replay(dir, handler, { headers, stub: ["track"] });
    expect(stubbed.rows.filter(({ result }) => result === "FAIL")).toEqual([]);
    expect(stubbed.summary.result, JSON.stringify(stubbed.rows, null, 1)).toBe("PASS");
    // Without the visitor's credential, the service answers 401.
    expect((await replay(dir, handler, { stub: ["track"] })).summary.result).toBe("NOT-RUN");
  }
  expect([lookUps, pushes]).toEqual([2, 2]);
});

test("LangChain's tools stay tools, whichever way they are called", async () => {
  class Own extends StructuredTool {
    name = "own";
    description = "Has a private field";
    schema = schema;
    #place = "Leipzig";
    async _call() {
      return this.#place;
    }
  }
  const original = langChainTool(track, { name: "track", description: "Tracks", schema });
  const [staged, own] = stageTools([original, new Own()] as any[]);
  expect(staged).toBeInstanceOf(StructuredTool);
  const call = { type: "tool_call", id: "c1", name: "track", args: { order: "A-1" } } as const;
  const recorded = await record(async () => [
    await staged.invoke(call),
    await staged.withConfig({ tags: ["t"] }).batch([{ order: "A-2" }]),
    await staged.invoke({ order: "lost" }).catch(({ message }) => message),
    await own.invoke({ order: "A-3" }),
    await original.invoke({ order: "unrecorded" }),
  ]);
  expect(recorded.value.slice(0, 4)).toEqual([
    await original.invoke(call),
    ["A-2 is in Leipzig."],
    "No such order.",
    "Leipzig",
  ]);
  expect(recorded.calls).toEqual(["tool track ok", "tool#2 track ok", "tool#3 track error", "tool#4 own ok"]);
  expect(await recorded.stage("tool").args()).toEqual([{ order: "A-1" }]);
});

describe("OpenAI Agents", () => {
  /** Asks for the tool once for each order, and then ends. */
  async function runAgent(parts: object, orders: string[]) {
    const done = {
      type: "message",
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text: "Done." }],
    };
    const calls = orders.map((order) => ({
      type: "function_call",
      callId: order,
      name: "track",
      arguments: JSON.stringify({ order }),
    }));
    const turns = [...calls, done];
    const model: any = { getResponse: async () => ({ usage: new agents.Usage(), output: [turns.shift()] }) };
    const { newItems } = await new agents.Runner({ tracingDisabled: true }).run(
      new agents.Agent({ name: "a", model, ...parts }),
      "Hi",
    );
    return newItems.map((item: any) => item.output);
  }

  test("a throw that the SDK turns into text is still an error", async () => {
    const tools = [agents.tool({ name: "track", description: "Tracks", parameters: schema, execute: track })];
    const recorded = await record(() => runAgent({ tools: stageTools(tools) }, ["A-1", "lost"]));
    expect(recorded.value).toEqual(await runAgent({ tools }, ["A-1", "lost"]));
    expect(recorded.calls).toEqual(["tool track ok", "tool#2 track error"]);
    expect(await recorded.stage("tool").args()).toEqual(['{"order":"A-1"}']);
  });

  test("its MCP server", async () => {
    const server = new agents.MCPServerStdio(STDIO);
    await server.connect();
    onTestFinished(() => server.close());
    const recorded = await record(() => runAgent({ mcpServers: [stageTools(server)] }, ["A-1", "lost"]));
    expect(recorded.calls).toEqual(["tool track ok", "tool#2 track error"]);
  });
});

const STDIO = { command: process.execPath, args: [join(import.meta.dirname, "mcp-server.js"), "stdio"] };

function carrierOverHttp() {
  return listen(
    createServer(async (request, response) => {
      if (request.method !== "POST") return response.writeHead(405).end();
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
      await carrier().connect(transport);
      await transport.handleRequest(request, response);
    }),
  );
}

describe("MCP", () => {
  test.each([
    ["stdio", async () => new StdioClientTransport(STDIO)],
    ["HTTP", async () => new StreamableHTTPClientTransport(new URL(await carrierOverHttp()))],
  ])("the official client over %s", async (over, transport) => {
    const client = stageTools(new Client({ name: "test", version: "1" }));
    await client.connect(await transport());
    onTestFinished(() => client.close());
    const [{ name }] = (await client.listTools()).tools as any;
    const ask = (order: string) => client.callTool({ name, arguments: { order } });
    const recorded = await record(async () => [await ask("A-1"), await ask("lost")]);
    expect(recorded.value).toMatchObject([{ content: [{ text: "A-1 is in Leipzig." }] }, { isError: true }]);
    expect([recorded.complete, ...recorded.calls]).toEqual([true, "tool track ok", "tool#2 track error"]);
    expect(recorded.mcpCalls).toEqual(over === "stdio" ? ["track ok", "track error"] : []);
    expect(recorded.record("tool#2").outcome.body).toBe("No such order.");
    expect(await recorded.stage("tool#2").result()).toEqual(recorded.value[1]);
    const exchanges = recorded.record("tool").stagewire.exchanges ?? [];
    expect(exchanges.map(({ state }) => state)).toEqual(over === "HTTP" ? ["complete"] : []);
  });

  test("the official client's other ways to call a tool", async () => {
    const client = stageTools(new Client({ name: "test", version: "1" }));
    await client.connect(new StdioClientTransport(STDIO));
    onTestFinished(() => client.close());
    const params = (order: string) => ({ name: "track", arguments: { order } });
    const recorded = await record(async () => {
      const types = [];
      for (const order of ["A-1", "lost"])
        for await (const { type } of client.experimental.tasks.callToolStream(params(order))) types.push(type);
      await client.request({ method: "tools/call", params: params("A-1") }, CallToolResultSchema);
      await client.ping();
      return types;
    });
    expect(recorded.value).toEqual(["result", "result"]);
    expect([recorded.complete, ...recorded.calls.slice(0, 3)]).toEqual([
      true,
      "tool track ok",
      "tool#2 track error",
      "tool#3 track ok",
    ]);
    expect(await recorded.stage("tool#2").args()).toEqual([{ order: "lost" }]);
  });

  test.each([
    ["client", (client) => stageTools(client).tools()],
    ["tools", async (client) => stageTools(await client.tools())],
  ])("the AI SDK's %s", async (_, toolsOf) => {
    const client = await createMCPClient({ transport: { type: "http", url: await carrierOverHttp() } });
    onTestFinished(() => client.close());
    const { track } = await toolsOf(client);
    const recorded = await record(async () => [
      await track.execute({ order: "A-1" }),
      await track.execute({ order: "lost" }),
    ]);
    expect(recorded.calls).toEqual(["tool track ok", "tool#2 track error"]);
    expect(await recorded.stage("tool").args()).toEqual([{ order: "A-1" }]);
  });
});
