import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "library", version: "1.0.0" });
const say = (text) => ({ content: [{ type: "text", text }] });
const inputSchema = { query: z.string() };

server.registerTool("search", { inputSchema }, async ({ query }) => {
  // Answers come out of order, and some are longer than a pipe's buffer.
  await new Promise((done) => setTimeout(done, Math.random() * 30));
  return say(`found ${query} ${"é".repeat(query.endsWith("7") ? 100_000 : 0)}`);
});
server.registerTool("broken", { inputSchema }, ({ query }) => ({ ...say(`no ${query}`), isError: true }));
server.registerTool("hang", { inputSchema }, () => new Promise(() => {}));
// The SDK adds a listener for each answer that waits for the pipe.
process.stdout.setMaxListeners(0);
await server.connect(new StdioServerTransport());
