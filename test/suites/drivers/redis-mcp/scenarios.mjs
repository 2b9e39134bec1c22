// Each scenario gets a key of its own, and returns all that the application sees.
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport } from "@ai-sdk/mcp/mcp-stdio";
import { Client as Client2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Transport2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Queue } from "bullmq";
import IoRedis6 from "ioredis";
import IoRedis5 from "ioredis5";
import * as redis6 from "redis";
import * as redis4 from "redis4";
import * as redis5 from "redis5";

const { REDIS_URL: url, MCP_SERVER } = process.env;
const BINARY = Buffer.from([0, 255, 13, 10, 200]);
const caught = (promise) => promise.catch((error) => `threw ${error.message}`);
const ignore = () => {};

function ioredis(Redis, options) {
  const client = new Redis(url, { db: 1, retryStrategy: () => 5, ...options }).on("error", ignore);
  client.defineCommand("twice", { numberOfKeys: 1, lua: "return {KEYS[1], ARGV[1] * 2}" });
  const scenarios = {
    // The client is still connecting.
    plain: async (key) => [await client.set(key, `\ufeff${key}\r\n`), await client.get(key), await client.get("none")],
    callback: (key) => new Promise((done) => client.incr(key, () => client.incr(key, (...all) => done(all)))),
    pipeline: (key) => client.pipeline().set(key, 1).lpop(key).get(key).exec(),
    multi: (key) => client.multi().hset(key, "password", `hunter2-${key}`).hget(key, "password").exec(),
    script: (key) => client.twice(key, 21),
    binary: async (key) => [await client.set(key, BINARY), await client.getBuffer(key), await client.get(key)],
    error: (key) => caught(client.call("NOSUCH", key)),
    secrets: async (key) => [
      await client.auth("default", "swordfish"),
      await client.get(`stored:${key}:password`),
      await client.hgetall(`stored:${key}`),
      await client.setex(`${key}:api_key`, 60, Buffer.concat([BINARY, Buffer.from("hunter2")])),
    ],
    large: async (key) => (await client.eval("return string.rep(KEYS[1], 20000)", 1, key)).length,
    reconnect: (key) => {
      const reply = client.echo(key);
      setImmediate(() => key.endsWith("-0") && client.stream.destroy());
      return reply;
    },
    subscribe: (key) =>
      client
        .subscribe(key)
        .then(() => client.unsubscribe(key))
        .then(ignore),
  };
  return { client, scenarios, close: () => client.disconnect() };
}

async function nodeRedis({ createClient, RESP_TYPES }, options) {
  const client = await createClient({ url, database: 1, pingInterval: 5, ...options })
    .on("error", ignore)
    .connect();
  const buffers = RESP_TYPES ? client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer }) : client;
  let reconnected;
  const scenarios = {
    plain: async (key) => [await client.set(key, `\ufeff${key}\r\n`), await client.get(key), await client.get("none")],
    pipeline: (key) => caught(client.multi().set(key, "1").lPop(key).get(key).execAsPipeline()),
    multi: (key) => client.multi().hSet(key, "password", `hunter2-${key}`).hGet(key, "password").exec(),
    binary: async (key) => [await client.set(key, BINARY), await buffers.get(key), await client.get(key)],
    error: (key) => caught(client.sendCommand(["NOSUCH", key])),
    secrets: async (key) => [
      await client.sendCommand(["AUTH", "default", "swordfish"]),
      await client.get(`stored:${key}:password`),
      await client.hGetAll(`stored:${key}`),
      await client.setEx(`${key}:api_key`, 60, Buffer.concat([BINARY, Buffer.from("hunter2")])),
    ],
    large: async (key) => (await client.eval("return string.rep(KEYS[1], 20000)", { keys: [key] })).length,
    reconnect: async (key) => {
      // The server hangs up after QUIT.
      reconnected ??= new Promise((done) => client.once("ready", done).sendCommand(["QUIT"]));
      await reconnected;
      return client.echo(key);
    },
  };
  return { client, scenarios, close: () => (client.destroy ? client.destroy() : client.disconnect()) };
}

async function pool() {
  const client = redis6.createClientPool({ url, database: 1 }, { minimum: 1, maximum: 2 });
  await client.connect();
  const plain = async (key) => [
    await client.set(key, `\ufeff${key}\r\n`),
    await client.get(key),
    await client.get("none"),
  ];
  return { client, scenarios: { plain }, close: () => client.destroy() };
}

function cluster() {
  const client = new IoRedis6.Cluster([{ host: "127.0.0.1", port: Number(process.env.CLUSTER_PORT) }]);
  // Every command waits for the slots, and is then sent in one context.
  const scenarios = { missing: (key) => client.get(key) };
  return { client, scenarios, close: () => client.disconnect() };
}

async function bullmq() {
  const client = new IoRedis6(url, { db: 1, maxRetriesPerRequest: null });
  const queue = new Queue("mail", { connection: client });
  await queue.waitUntilReady();
  const job = async (key) => (await queue.add("send", { to: key }, { jobId: key })).id;
  return { client, scenarios: { job }, close: () => queue.close().then(() => client.disconnect()) };
}

const server = { command: process.execPath, args: [MCP_SERVER] };

async function mcp(Client, Transport) {
  const client = new Client({ name: "suite", version: "1.0.0" });
  await client.connect(new Transport(server));
  const call = (name, query, options) => {
    const params = { name, arguments: { query } };
    return Client === Client1 ? client.callTool(params, undefined, options) : client.callTool(params, options);
  };
  const scenarios = {
    tool: (key) => call("search", key),
    isError: (key) => call("broken", key),
    unknown: (key) => caught(client.readResource({ uri: key })),
    timeout: (key) => caught(call("hang", key, { timeout: 20 })),
  };
  return { client, scenarios, close: () => client.close() };
}

async function aiSdk() {
  const client = await createMCPClient({ transport: new Experimental_StdioMCPTransport(server) });
  const tools = await client.tools();
  const call = (name) => (query) => tools[name].execute({ query }, { toolCallId: "1", messages: [] });
  return { client, scenarios: { tool: call("search"), isError: call("broken") }, close: () => client.close() };
}

export const CLIENTS = {
  "MCP SDK 1": () => mcp(Client1, Transport1),
  "ioredis 5": () => ioredis(IoRedis5),
  "ioredis 5, auto-pipelining": () => ioredis(IoRedis5, { enableAutoPipelining: true }),
  "ioredis 6": () => ioredis(IoRedis6),
  "ioredis 6, auto-pipelining": () => ioredis(IoRedis6, { enableAutoPipelining: true, protocol: 2 }),
  "redis 4": () => nodeRedis(redis4, { pingInterval: undefined }),
  "redis 5": () => nodeRedis(redis5),
  "redis 6": () => nodeRedis(redis6),
  "redis 6, pool": pool,
  BullMQ: bullmq,
  "MCP SDK 2": () => mcp(Client2, Transport2),
  "AI SDK": aiSdk,
  cluster,
};
