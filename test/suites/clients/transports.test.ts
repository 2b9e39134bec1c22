// Queues, proxies and mocks, as the real libraries make them.
import { once } from "node:events";
import { createServer } from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import axios from "axios";
import { HttpsProxyAgent } from "https-proxy-agent";
import { Agent, fetch, ProxyAgent } from "undici-7";
import { expect, onTestFinished, test } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { canary } from "../../capture/owner.js";
import { exec, tempDir } from "../../support/project.js";
import { closedOrigin, head, listen, loopbackTls, ok, rawServer } from "../../support/raw-server.js";
import { grpcClient } from "./grpc.js";
import { record, stored } from "./recorded.js";

async function outputOf(program: string, ...args: string[]) {
  const file = join(import.meta.dirname, "programs", `${program}.js`);
  const { code, stdout, stderr } = await exec(process.execPath, [file, tempDir(), ...args]);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

const call = (work) => record(stage("call", work), { stages: ["call"] });
const proxyThat = (onConnect) => listen(createServer().on("connect", onConnect));
const through = async (url, agent) => text((await once(https.get(url, { agent }), "response"))[0]);

test.each(["p-queue", "p-queue-7", "p-queue-8", "p-queue-9"])("%s keeps each job in its own run", async (name) => {
  const right = [true, true];
  expect(await outputOf("queue", name, "early")).toEqual([right, right, right]);
  expect(await outputOf("queue", name, "late")).toEqual([right, right, right]);
  const first = name === "p-queue" ? right : [false, false];
  expect(await outputOf("queue", name, "paused")).toEqual([first, right, right]);
});

function grpcServer() {
  const server = http2.createServer((request, response) =>
    request.resume().on("end", () => {
      response.writeHead(200, { "content-type": "application/grpc" }).addTrailers({ "grpc-status": "0" });
      response.end(Buffer.alloc(5));
    }),
  );
  return listen(server);
}

test("gRPC calls that wait for their channel stay in their own runs", async () => {
  const ask = grpcClient(await grpcServer());
  const runs = await Promise.all(["one", "two"].map((question) => call(() => ask(question))));
  const asked = runs.map(({ exchanges }) => exchanges.map(({ request }) => String(request.bytes.subarray(5))));
  expect(asked).toEqual([["one"], ["two"]]);
  expect([runs[0].exchange.peer, runs[0].exchange.via]).toEqual([undefined, undefined]);
});

test.each([1, 2])("a secret is cut from a gRPC message under compression %i", async (algorithm) => {
  const [key, ask] = [canary(), grpcClient(await grpcServer(), { "grpc.default_compression_algorithm": algorithm })];
  const { exchange } = await record(
    stage("call", () => ask(`key ${key}`)),
    { secrets: [key] },
  );
  expect(String(exchange.request.bytes.subarray(5))).toBe(`key ${"*".repeat(key.length)}`);
});

test("each call through a tunnel names the proxy, also on a connection that is used again", async () => {
  const { origin } = await rawServer(({ send }) => send(ok("hi")), { tls: true });
  const proxy = await proxyThat((_, client) => {
    const server = connect(Number(new URL(origin).port), "127.0.0.1", () => {
      client.write(head("200 Connection Established"));
      client.pipe(server).pipe(client);
    });
    server.on("error", () => client.destroy());
    client.on("error", () => {}).on("close", () => server.destroy());
  });
  const [agent, dispatcher] = [new HttpsProxyAgent(proxy, { keepAlive: true }), new ProxyAgent(proxy)];
  onTestFinished(() => void [agent, dispatcher].map((each) => each.destroy()));
  for (const send of [() => through(origin, agent), async () => (await fetch(origin, { dispatcher })).text()]) {
    for (const _ of ["new", "used"]) {
      const { exchanges } = await call(send);
      expect(exchanges.find(({ method }) => method === "GET")).toMatchObject({ via: proxy, state: "complete" });
    }
  }
});

test.each([403, 407])("a proxy's %i is kept", async (status) => {
  const proxy = await proxyThat((_, socket) => socket.end(`${head(`${status} No`, "content-length: 7")}blocked`));
  const url = (await closedOrigin()).replace("http", "https");
  const { exchange, closed } = await call(() => through(url, new HttpsProxyAgent(proxy)));
  expect(exchange).toMatchObject({ status: String(status), via: proxy, state: "partial" });
  expect([String(exchange.response.bytes), closed.complete]).toEqual(["blocked", true]);
  expect(exchange.request.inexact).toBe("none of it was seen to be sent");
});

test("a call that fails at axios's proxy is an exchange", async () => {
  const proxy = await proxyThat((_, socket) => socket.resetAndDestroy());
  const url = (await closedOrigin()).replace("http", "https");
  const options = { proxy: { protocol: "http", host: "127.0.0.1", port: Number(new URL(proxy).port) } };
  const { exchanges } = await call(() => axios.post(url, "a prompt", options));
  expect(exchanges).toMatchObject([{ url: `${url}/`, via: proxy, state: "failed" }]);
});

test.each([307, 429])("over HTTP/2, the body of a %i that is cancelled at once is kept", async (status) => {
  const server = http2.createSecureServer(loopbackTls).on("stream", (stream) => {
    stream.on("error", () => {}).respond({ ":status": status });
    stream.end("the reason");
  });
  const [origin, dispatcher] = [await listen(server, "https"), new Agent({ allowH2: true })];
  onTestFinished(() => dispatcher.destroy());
  const { exchange } = await call(async () => (await fetch(origin, { dispatcher, redirect: "manual" })).body.cancel());
  expect(String(exchange.response.bytes)).toBe("the reason");
});

test.skipIf(process.version.startsWith("v20."))("nock's answer is a gap, and no response", async () => {
  const { value, closed } = await outputOf("nock", await closedOrigin());
  expect([value, closed.complete]).toEqual(["made up", false]);
  expect((await stored(closed)).exchanges.filter(({ response }) => response)).toEqual([]);
});
