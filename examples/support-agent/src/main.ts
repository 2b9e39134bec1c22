// npm run support-agent
// Starts the service, and stops it without losing a run. app.ts has the routes, and agent.ts the model and the tools.
// In your own copy, replace demo/, and depend on a version of stagewire in place of `file:../..`.
//
// With none of these variables set, it contacts nothing outside this machine:
//   MODEL         Asks that OpenAI model, with OPENAI_API_KEY and, for another vendor, OPENAI_BASE_URL.
//   DATABASE_URL  Uses that PostgreSQL server, which needs pgvector, and creates five tables there. Each query is then
//                 recorded with its rows.
//   REDIS_URL     Queues a job for each answer. Start the worker with `npm run worker` in this example's folder.
//   PORT          Default: 3000.
import { fileURLToPath } from "node:url";
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as StdioTransport } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAI } from "@ai-sdk/openai";
import { serve } from "@hono/node-server";
import { drain } from "stagewire";
import { recordHandler } from "stagewire/server";
import { createAgent } from "./agent.js";
import { createApp } from "./app.js";
import { openDatabase } from "./database.js";
import { seed } from "./demo/seed.js";
import { startStandIn } from "./demo/stand-in.js";
import { openTranscripts } from "./queue.js";

// A key that merely lies in the environment sends nothing anywhere: naming a model does.
const { MODEL, DATABASE_URL, REDIS_URL, PORT = "3000" } = process.env;
const openai = createOpenAI(MODEL ? {} : { baseURL: await startStandIn(), apiKey: "unused" });
const model = openai.chat(MODEL || "stand-in");
const embedder = openai.embedding(MODEL ? "text-embedding-3-small" : "stand-in-embedder");

const carrierServer = fileURLToPath(new URL("demo/carrier.ts", import.meta.url));
const transport = new StdioTransport({ command: process.execPath, args: [...process.execArgv, carrierServer] });
const [db, carrier] = await Promise.all([openDatabase(DATABASE_URL), createMCPClient({ transport })]);
await seed(db, embedder);

const transcripts = REDIS_URL ? await openTranscripts(REDIS_URL) : undefined;
const app = createApp(db, createAgent({ db, model, embedder, mcpTools: await carrier.tools() }), transcripts);

// Under "fail-open", a full disk costs a record, and not the customer's answer.
const when = (request: Request) => new URL(request.url).pathname !== "/health";
const fetch = recordHandler({ optional: ["model", "tool", "approve"], policy: "fail-open", when }, app.fetch);

const server = serve({ fetch, hostname: "127.0.0.1", port: Number(PORT) }, ({ port }) => {
  const ask = `--json '{"question":"How long do refunds take?"}'`;
  console.log(`Try: curl -N http://127.0.0.1:${port}/chat -H "authorization: Bearer demo-ada" ${ask}`);
});

async function stop() {
  server.close();
  await drain();
  await Promise.all([carrier.close(), db.close(), transcripts?.close()]);
  process.exit();
}
process.once("SIGTERM", stop).once("SIGINT", stop);
