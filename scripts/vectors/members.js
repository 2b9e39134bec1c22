// Runs that hold the optional members of a record, which the runs of `release.js` have no cause to write.
import { AsyncLocalStorage } from "node:async_hooks";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync } from "node:fs";
import { createServer, get } from "node:http";
import http2 from "node:http2";
import { connect, createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { context, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { current, run, stage } from "../../dist/record.js";
import { seal } from "../../dist/store.js";
import { readFiles } from "./files.js";
import { listen } from "./stand-ins.js";

const TRACE = { traceId: "0123456789abcdef0123456789abcdef", spanId: "0123456789abcdef", traceFlags: 1 };

const echo = stage("echo", (value) => value);

async function recordJob(record) {
  const spans = new AsyncLocalStorage();
  context.setGlobalContextManager({ active: () => spans.getStore() ?? ROOT_CONTEXT, disable() {} });
  let ticket;
  await spans.run(trace.setSpanContext(ROOT_CONTEXT, TRACE), () =>
    record("queued", { stages: [echo], tags: { user: "guest" } }, () => {
      for (const user of ["u-16", "u-17"]) current().tag({ user });
      ticket = current().ticket();
      return { order: echo("A-1001"), queued: true };
    }),
  );
  context.disable();
  await record("job", { stages: [echo], ticket, input: "A-1001" }, echo);
}

async function recordRoutes(record) {
  const servers = [createServer, http2.createServer].map((create) => create((_, response) => response.end("ok")));
  const [proxy, server] = await Promise.all(servers.map(listen));
  const session = http2.connect(`http://127.0.0.1:${server}`);
  const batch = { method: "POST", body: '{"resourceSpans":[]}' };
  const sendBatch = async () => (await fetch(`http://127.0.0.1:${proxy}/v1/traces`, batch)).text();
  const call = stage("call", async () => {
    await text((await once(get({ host: "127.0.0.1", port: proxy, path: "http://vendor.test/a" }), "response"))[0]);
    await text(session.request({ ":authority": "vendor.test", ":path": "/b" }));
    await sendBatch();
  });
  await record("routes", { stages: [call] }, async () => {
    await call();
    await sendBatch();
  });
  session.destroy();
  servers[0].closeAllConnections();
  for (const one of servers) one.close();
}

async function recordBoundaries(record) {
  const server = createTcpServer((socket) => socket.once("data", () => socket.end("pong")));
  const port = await listen(server);
  const stages = [
    stage("socket", () => text(connect(port, "127.0.0.1").end("ping"))),
    stage("process", () => void execFileSync("node", ["--version"])),
    stage("worker", async () => void (await once(new Worker("", { eval: true }), "exit"))),
    stage("declared", () => current().boundary("database", "it runs in this process")),
  ];
  await record("boundaries", { stages }, async () => {
    for (const step of stages) await step();
  });
  server.close();
}

async function recordStreams(record) {
  const words = stage("words", async function* () {
    yield* ["one", "two"];
    throw new Error("broken off", { cause: new Error("the peer left") });
  });
  await record("streams", { stages: [words] }, async () => {
    for await (const _ of words()) break;
    await text(words()).catch(() => {});
  });
}

/** Each run has an output, since git would drop an empty folder of artifacts. */
async function recordGaps(record, dir) {
  const pending = stage("pending", () => new Promise(() => {}));
  const late = stage("late", () => current().hold());
  const theirs = { question: "another user's" };
  const [other, done] = [new EventTarget(), "done"];
  const wronged = record("wronged", { input: theirs }, () => once(other, done).then(() => done));
  await sleep(50);
  await record("gaps", { policy: "fail-open", closeTimeout: 10 }, async () => {
    const blocker = join(dir, "gaps", "pending.tmp");
    mkdirSync(blocker);
    echo("lost");
    rmSync(blocker, { recursive: true, force: true });
    echo(theirs);
    current().tag(null);
    const release = late();
    release("fine");
    await sleep(10);
    release.fail(new Error("too late"));
    pending();
  });
  other.dispatchEvent(new Event(done));
  await wronged;
  await record("frozen", { stages: [echo] }, () => {
    echo("first");
    return Object.freeze((function* () {})());
  });
}

/** Under the flag, with real clients. */
function recordService(dir, kit) {
  const clients = kit.folder();
  execFileSync("npm", ["install", "--silent", "--prefix", clients, "pg@8", "ioredis@5"]);
  const env = { ...process.env, STAGEWIRE_DIR: dir };
  const args = ["--import", "stagewire/register", "service.js", clients];
  return execFileSync(process.execPath, args, { cwd: import.meta.dirname, env, encoding: "utf8" }).trim();
}

export async function memberVectors(version, kit) {
  const dir = kit.folder();
  const record = async (id, options, pipeline) => (await run({ dir, id, ...options }, pipeline)).closed;
  for (const step of [recordJob, recordRoutes, recordBoundaries, recordStreams, recordGaps]) await step(record, dir);
  const served = recordService(dir, kit);
  await seal(dir);

  const inStore = (id, about, more) => ({ about, path: `${version}/members/${id}`, result: "PASS", ...more });
  const [whole, incomplete] = [{ require: ["artifacts", "complete"] }, { not_run: ["incomplete"] }];
  return {
    members: {
      about: "The store of the next nine runs, and of the other party to a wrong-run gap.",
      files: readFiles(dir),
      result: "PASS",
    },
    queued: inStore("queued", "A salt, a trace id, replaced tags and the run's output.", whole),
    job: inStore("job", "Begun with a ticket. Its output is its last result.", whole),
    routes: inStore("routes", "Exchanges with `via`, `peer` and `telemetry`, and telemetry outside a stage.", whole),
    boundaries: inStore("boundaries", "A socket, a process, a worker and a declared boundary.", incomplete),
    streams: inStore("streams", "Each `partial_code`, and an error's cause."),
    gaps: inStore("gaps", "Each gap code but `capture-failed`.", incomplete),
    frozen: inStore("frozen", "The gap code `capture-failed`.", incomplete),
    served: inStore(`${served}.tar.br`, "Under the flag: `any_stage`, and SQL, Redis and MCP stages.", {
      ...whole,
      kind: "file",
    }),
    continuation: inStore(`${served}-later-1.tar.br`, "Late work of the served run.", { kind: "file" }),
  };
}
