// Serves one request under the flag, and prints its run's id. Usage: service.js FOLDER_WITH_CLIENTS
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { current, drain, stage } from "stagewire";
import { listen, MCP_SERVER, startPostgres, startRedis } from "./stand-ins.js";

const require = createRequire(`${process.argv[2]}/`);
const [{ Client }, Redis] = [require("pg"), require("ioredis")];
const host = "127.0.0.1";
const database = new Client({ host, port: await startPostgres(), user: "shop", database: "shop" });
await database.connect();
const cache = new Redis({ host, port: await startRedis(), enableReadyCheck: false, disableClientInfo: true });
await once(cache, "ready");
const tools = spawn("node", ["--eval", MCP_SERVER]);

const phrase = stage("phrase", (status) => `It has ${status}.`);
const notify = stage("notify", (order) => `Told of ${order}.`);
let notified;

const server = createServer(async (request, response) => {
  const order = await text(request);
  const { rows } = await database.query("select status from orders where id = $1", [order]);
  await cache.set(order, rows[0].status);
  const params = { name: "arrival", arguments: { order } };
  tools.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`);
  await once(tools.stdout, "data");
  console.log(current().runId);
  response.end(phrase(await cache.get(order)));
  notified = sleep(2000).then(() => notify(order));
});

await (await fetch(`http://${host}:${await listen(server)}/status`, { method: "POST", body: "A-1001" })).text();
await notified;
await drain();
tools.kill();
process.exit();
