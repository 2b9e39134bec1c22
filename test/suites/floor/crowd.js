// Has 20 runs use one client at once, beside 5 that do not, and prints each run's boundaries.
import { execSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import net from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { run, stage } from "../../../dist/record.js";

const [name, when, dir, portsJson] = process.argv.slice(2);
const ports = JSON.parse(portsJson);
const host = "127.0.0.1";

/** One question at a time: each answer sends the next, in whatever context it arrives. */
function inTurn(send, listen) {
  const waiting = [];
  listen(() => {
    waiting.shift()();
    if (waiting.length > 0) send();
  });
  return () => new Promise((done) => waiting.push(done) === 1 && send());
}

async function overWebSocket(Client) {
  const socket = new Client(`ws://${host}:${ports.echo}`);
  await once(socket, "open");
  return inTurn(
    () => socket.send("?"),
    (hear) => socket.addEventListener("message", hear),
  );
}

const CLIENTS = {
  async mysql2() {
    const pool = (await import("mysql2/promise")).createPool({ host, port: ports.sql, connectionLimit: 1 });
    return () => pool.query("do 1");
  },
  async mongodb() {
    const client = new (await import("mongodb")).MongoClient(`mongodb://${host}:${ports.mongo}`, { maxPoolSize: 1 });
    return () => client.db("shop").command({ ping: 1 });
  },
  ws: async () => overWebSocket((await import("ws")).default),
  WebSocket: () => overWebSocket(WebSocket),
  execSync: () => () => execSync("true"),
  spawn() {
    const child = spawn("cat");
    return inTurn(
      () => child.stdin.write("?\n"),
      (hear) => createInterface(child.stdout).on("line", hear),
    );
  },
  worker() {
    const echo =
      "import('node:worker_threads').then(({ parentPort: port }) => port.on('message', () => port.postMessage(1)))";
    const worker = new Worker(echo, { eval: true });
    return inTurn(
      () => worker.postMessage("?"),
      (hear) => worker.on("message", hear),
    );
  },
  async piscina() {
    const pool = new (await import("piscina")).Piscina({
      filename: join(import.meta.dirname, "double.js"),
      maxThreads: 1,
    });
    return () => pool.run(1);
  },
  udp() {
    const socket = createSocket("udp4");
    const server = createSocket("udp4").bind(0, host);
    return once(server, "listening").then(() => () => socket.send("hits:1", server.address().port, host));
  },
  async logger() {
    const socket = net.connect(ports.sink, host);
    await once(socket, "connect");
    return () => socket.write("a line\n");
  },
};

async function boundariesOf(fn) {
  const work = stage("work", async () => void (await fn()));
  const closed = await (await run({ dir, stages: [work] }, () => work())).closed;
  const folder = join(closed.dir, "receipts");
  const { coverage } = JSON.parse(readFileSync(join(folder, readdirSync(folder).sort().at(-1))));
  return coverage.boundaries.map(({ name, kind, note }) => `${name} ${kind}: ${note}`).join("; ");
}

if (when === "after") await boundariesOf(() => {});
const use = await CLIENTS[name]();
if (when === "before") await use();
let isOver = false;
const idle = Array.from({ length: 5 }, () =>
  boundariesOf(async () => {
    console.error("waiting");
    while (!isOver) await sleep(1);
  }),
);
const users = await Promise.all(Array.from({ length: 20 }, () => boundariesOf(use)));
isOver = true;
process.stdout.write(JSON.stringify({ users, idle: await Promise.all(idle) }), () => process.exit());
