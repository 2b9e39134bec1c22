import { execFile, execFileSync, execSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import { expect, onTestFinished, test } from "vitest";
import { startDriverCall } from "../../src/capture/drivers/calls.js";
import { currentOwner } from "../../src/capture/http/transports/hooks.js";
import { markRecorded, unmarkRecorded } from "../../src/capture/sockets/index.js";
import { current, stage } from "../../src/entry/record.js";
import { verify } from "../../src/entry/verify.js";
import { peerInNote } from "../../src/format/index.js";
import { listen, serve } from "../replay/support.js";
import { PINNED, record } from "./support.js";

const echoServer = () =>
  listen(
    net.createServer((socket) => socket.pipe(socket)),
    "tcp",
  );

/** As in a pool, it connects on demand, and the answer to one question sends the next. */
function sharedClient(port: number) {
  const waiting = [];
  let socket: net.Socket | undefined;
  function connect() {
    socket = net.connect(port, "127.0.0.1").on("data", () => {
      waiting.shift()();
      if (waiting.length > 0) socket.write("?");
    });
  }
  return () =>
    new Promise((done) => {
      if (waiting.push(done) > 1) return;
      setImmediate(() => {
        if (!socket) connect();
        socket.write("?");
      });
    });
}

const crossed = (run, node = "work") =>
  run.record(node).coverage.boundaries.map(({ kind, note }) => `${kind} ${peerInNote(note) ?? note}`);

function recordWork(fn, options = {}) {
  const work = stage("work", async () => void (await fn()), options);
  return record(() => work(), { stages: [work] });
}

const origins = async ({ dir }, policy) => (await verify(dir, { policy, require: [] })).runs[0].rules.origins;

test("each of 20 stages on one connection says so, and no bystander does", async () => {
  const { port, url } = await echoServer();
  const ask = sharedClient(port);
  const asking = Array.from({ length: 20 }, () => recordWork(ask));
  const idle = Array.from({ length: 5 }, () => recordWork(() => Promise.all([sleep(1), ...asking])));
  expect((await Promise.all(asking)).map((run) => crossed(run))).toEqual(Array(20).fill([`socket ${url}`]));
  expect((await Promise.all(idle)).map(({ closed }) => closed.complete)).toEqual(Array(5).fill(true));
});

test("a run that a socket's message starts has not used the socket", async () => {
  const { port } = await echoServer();
  const runs = await record(async () => {
    const socket = net.connect(port, "127.0.0.1").end("job");
    return (await new Promise<any>((done) => socket.on("data", () => done(recordWork(() => 1))))).closed.complete;
  });
  expect(runs.value).toBe(true);
  expect(crossed(runs, runs.nodes.at(-1))).toEqual([`socket tcp://127.0.0.1:${port}`]);
});

test("a socket that is only written to, or only read, is a boundary", async () => {
  const { port, url } = await listen(
    net.createServer((socket) => socket.write("hello")),
    "tcp",
  );
  const logger = net.connect(port, "127.0.0.1");
  expect(crossed(await recordWork(() => logger.write("a line")))).toEqual([`socket ${url}`]);
  expect(crossed(await recordWork(() => once(net.connect(port, "127.0.0.1"), "data")))).toEqual([`socket ${url}`]);
});

test("a datagram is a boundary", async () => {
  const [server, client] = [createSocket("udp4"), createSocket("udp4")];
  onTestFinished(() => void [server.close(), client.close()]);
  await once(server.bind(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const run = await recordWork(() => new Promise((sent) => client.send("hits:1", port, "127.0.0.1", sent)));
  expect(crossed(run)).toEqual([`socket udp://127.0.0.1:${port}`]);
});

test.each([
  ["process echo", () => execSync("echo private")],
  ["process sh", () => execSync("WORD=private true")],
  ["process echo", () => execFileSync("echo", ["private"])],
  ["process echo", () => promisify(execFile)("echo", ["private"])],
  ["process true", () => once(spawn("true", { stdio: "ignore" }), "exit")],
  ["worker a worker thread", () => once(new Worker("'private'", { eval: true }), "exit")],
])("%s is named without its arguments, and is no receipt", async (boundary, fn) => {
  const receipt = { rederivable: true, instrument: PINNED } as const;
  const work = stage("work", async () => void (await fn()), receipt);
  const outer = stage("outer", () => work(), receipt);
  const run = await record(() => outer());
  expect(crossed(run)).toEqual([boundary]);
  expect(run.nodes.map((node) => run.record(node).instrument.rederivable)).toEqual(["false", "false"]);
});

test("HTTP, stdio, a served connection and DNS are no boundary", async () => {
  const { url } = await serve((_, response) => response.end("ok"));
  const server = net.createServer();
  net.connect((await listen(server)).port, "127.0.0.1").on("error", () => {});
  const [served] = await once(server, "connection");
  const run = await recordWork(async () => {
    process.stdout.write("");
    served.write("an answer");
    await lookup("localhost");
    await (await fetch(url)).text();
  });
  expect([run.closed.complete, crossed(run)]).toEqual([true, []]);
});

test("a declared boundary covers what was noticed, and is no receipt either", async () => {
  const ask = sharedClient((await echoServer()).port);
  const declare = () => current().boundary("database", "mine");
  expect(crossed(await recordWork(() => ask().then(declare)))).toEqual(["database mine"]);
  const run = await recordWork(declare, { rederivable: true, instrument: PINNED });
  expect(run.record("work").instrument.rederivable).toBe("false");
});

test("a socket is no boundary while an adapter records it", async () => {
  const socket = net.connect((await echoServer()).port, "127.0.0.1");
  const ask = () => socket.write("?") && once(socket, "data");
  expect(crossed(await recordWork(() => ask().then(() => markRecorded(socket))))).toEqual([]);
  expect(crossed(await recordWork(ask))).toEqual([]);
  unmarkRecorded(socket);
  expect(crossed(await recordWork(() => ask().then(() => markRecorded(socket))))).toHaveLength(1);
});

test("origins passes a raw socket only if it is listed, in a stage or outside one", async () => {
  const { port, url } = await echoServer();
  const other = "https://api.openai.com";
  for (const run of [await recordWork(sharedClient(port)), await record(sharedClient(port))]) {
    expect(await origins(run, { origins: [other] })).toBe("NOT-RUN");
    expect(await origins(run, { origins: [other], boundaries: ["socket"] })).toBe("NOT-RUN");
    expect(await origins(run, { origins: ["tcp://db:3306"] })).toBe("FAIL");
    expect(await origins(run, { origins: [url] })).toBe("PASS");
  }
  const program = await record(() => void execSync("true"));
  expect(await origins(program, { origins: [other] })).toBe("NOT-RUN");
  expect(await origins(program, { origins: [other], boundaries: ["process"] })).toBe("PASS");
});

test("origins judges a database once it lists one of its scheme", async () => {
  const instrument = { id: "postgres", version: "3" };
  const query = (peer?: string) =>
    recordWork(() =>
      startDriverCall(currentOwner(), () => ({ stage: "stagewire.sql", instrument, peer, args: {} })).finish(1),
    );
  const run = await query("postgres://db:5432");
  expect(await origins(run, { origins: ["redis://cache"] })).toBe("PASS");
  expect(await origins(run, { origins: ["postgresql://DB"] })).toBe("PASS");
  expect(await origins(run, { origins: ["postgres://other:5432"] })).toBe("FAIL");
  expect(await origins(await query(), { origins: ["postgres://db:5432"] })).toBe("NOT-RUN");
});
