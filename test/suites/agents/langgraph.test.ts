// LangChain's tools in LangGraph, and MCP by itself and through LangChain's adapter.
import { StructuredTool, tool } from "@langchain/core/tools";
import { Command, interrupt, MemorySaver, MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { loadMcpTools } from "@langchain/mcp-adapters";
import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { compare } from "./compare.js";

const schema = z.object({ order: z.string() });
const input = { order: "A-1" };

test("a pause for a person is no error, and the graph resumes", async () => {
  const { result, calls } = await compare(async ({ tools, see }) => {
    const refund = tool(async () => `paid: ${interrupt("May I?")}`, { name: "refund", description: "", schema });
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("act", new ToolNode(tools([refund])))
      .addEdge("__start__", "act")
      .compile({ checkpointer: new MemorySaver() });
    const config = { configurable: { thread_id: "1" } };
    const messages = [{ role: "assistant", content: "", tool_calls: [{ id: "c1", name: "refund", args: input }] }];
    see((await graph.invoke({ messages }, config)).__interrupt__.map(({ value }) => value));
    return (await graph.invoke(new Command({ resume: "yes" }), config)).messages.at(-1).content;
  });
  expect([result, calls]).toEqual(["paid: yes", ["refund refused", "refund ok"]]);
});

class Counted extends StructuredTool {
  name = "counted";
  description = "";
  schema = schema;
  #calls = 0;
  async _call() {
    return `call ${this.#calls}`;
  }
  call(...args: [any]) {
    this.#calls++;
    return super.call(...args);
  }
  count() {
    return this.#calls;
  }
}

test("a tool with private fields is recorded by every way in, and the original by none", async () => {
  const { result, calls } = await compare(async ({ tools, see }) => {
    const original = new Counted();
    const [counted] = tools([original]);
    const callbacks = [
      {
        handleToolStart: (...args) => void see(args.slice(0, 2)),
        handleToolEnd: (output) => void see(output),
        awaitHandlers: true,
      },
    ];
    see(await counted.invoke(input, { callbacks }));
    see(await counted.batch([input]));
    see(await Array.fromAsync(await counted.stream(input)));
    see(await counted.withConfig({ tags: ["a"] }).invoke(input));
    see(await original.invoke(input));
    see([Object.keys(original), JSON.stringify(counted), counted instanceof Counted]);
    return counted.count();
  });
  expect([result, calls]).toEqual([5, Array(4).fill("counted ok")]);
});

async function connected() {
  const [server, client] = [new McpServer({ name: "s", version: "1" }), new Client({ name: "c", version: "1" })];
  server.registerTool("track", { inputSchema: schema }, async ({ order }) => ({
    content: [{ type: "text", text: order }],
    isError: order === "lost",
  }));
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());
  return client;
}

const viaAdapter = (track) => (args) => track.invoke({ type: "tool_call", id: "c1", name: "track", args });

test.each([
  ["an MCP client", async (wrap, client) => (args) => wrap(client).callTool({ name: "track", arguments: args })],
  ["the adapter's tools", async (wrap, client) => viaAdapter(wrap(await loadMcpTools("s", client))[0])],
  ["a client under the adapter", async (wrap, client) => viaAdapter((await loadMcpTools("s", wrap(client)))[0])],
])("a result and an error through %s", async (_, open) => {
  const { calls } = await compare(async ({ tools }) => {
    const track = await open(tools, await connected());
    return [await track(input), await track({ order: "lost" })];
  });
  expect(calls).toEqual(["track ok", "track error"]);
});
