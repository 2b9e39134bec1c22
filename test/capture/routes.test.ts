import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net from "node:net";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { Secrets } from "../../src/redact/secrets.js";
import { tempDir } from "../support/project.js";
import { closedOrigin, listen, ok, rawServer } from "../support/raw-server.js";
import { bodyOf, canary, capture, stars } from "./owner.js";

const get = async (...args) => text((await once(http.get(...args), "response"))[0]);
const hello = () => rawServer(({ send }) => send(ok("hi")));

async function sessionTo(answer) {
  const origin = await listen(http2.createServer().on("stream", (stream) => answer(stream.on("error", () => {}))));
  const session = http2.connect(origin).on("error", () => {});
  onTestFinished(() => session.destroy());
  return { origin, session };
}

test("a direct call names no other hop", async () => {
  const { origin } = await hello();
  const { exchanges } = await capture(() => Promise.all([get(origin), fetch(origin).then((each) => each.text())]));
  expect(exchanges.map(({ peer, via }) => peer ?? via)).toEqual([undefined, undefined]);
});

test("a proxy that is sent a whole URL is named", async () => {
  const { origin } = await hello();
  const { exchange } = await capture(() => get(origin, { path: "http://vendor.test/a" }));
  expect(exchange).toMatchObject({ url: "http://vendor.test/a", via: origin });
});

test.runIf(process.allowedNodeEnvironmentFlags.has("--use-env-proxy"))(
  "Node's own proxy is named with its refusal, unless it was passed by",
  async () => {
    const proxy = await listen(http.createServer().on("connect", (_, socket) => socket.end("HTTP/1.1 407 No\r\n\r\n")));
    const origin = (await closedOrigin()).replace("http", "https");
    const fail = (NO_PROXY: string) =>
      capture(() =>
        once(https.get(origin, { agent: new https.Agent({ proxyEnv: { HTTPS_PROXY: proxy, NO_PROXY } }) }), "error"),
      );
    expect((await fail("")).exchange).toMatchObject({
      via: proxy,
      state: "failed",
      reason: expect.stringContaining("407"),
    });
    expect((await fail("*")).exchange.via).toBeUndefined();
  },
);

test("where a custom connector went is named", async () => {
  const { origin } = await hello();
  const createConnection = () => net.connect(Number(new URL(origin).port), "127.0.0.1");
  const { exchange } = await capture(() => get("http://vendor.test/a", { createConnection }));
  expect(exchange).toMatchObject({ url: "http://vendor.test/a", via: origin });
});

test.skipIf(process.platform === "win32")("a Unix socket is the peer", async () => {
  const socketPath = join(tempDir(), "s");
  const server = http.createServer((_, response) => response.end()).listen(socketPath);
  onTestFinished(() => void server.close());
  const { exchange } = await capture(() => get({ socketPath, agent: false }));
  expect(exchange.peer).toMatch(/^unix:\/.*\/s$/);
});

test("an HTTP/2 session's server is named when :authority names another", async () => {
  const { origin, session } = await sessionTo((stream) => stream.end("hi"));
  const { exchange } = await capture(() => text(session.request({ ":authority": "vendor.test" })));
  expect([exchange.url, exchange.peer, exchange.via]).toEqual(["http://vendor.test/", origin, undefined]);
});

test("an upload that is refused early is not whole", async () => {
  const upload = Buffer.alloc(24 * 2 ** 20);
  const { session } = await sessionTo((stream) => {
    stream.pause().respond({ ":status": 413 });
    stream.end("too large");
  });
  const refusal = "HTTP/1.1 413 Too Large\r\ncontent-length: 0\r\n\r\n";
  const origin = await listen(net.createServer((socket) => socket.once("data", () => socket.pause().write(refusal))));
  const { exchanges } = await capture(
    async () => {
      await text(session.request({ ":method": "POST" }).end(upload.subarray(0, 2 ** 20)));
      const request = http.request(origin, { method: "POST" }).on("error", () => {});
      await once(request.end(upload), "response");
      request.destroy();
    },
    { keepsBodies: false },
  );
  const cutShort = { status: "413", state: "partial", request: { inexact: expect.stringContaining("before all") } };
  expect(exchanges).toMatchObject([cutShort, cutShort]);
});

function grpcMessage(flag: number, bytes: Buffer) {
  const prefix = Buffer.of(flag, 0, 0, 0, 0);
  prefix.writeUInt32BE(bytes.length, 1);
  return Buffer.concat([prefix, bytes]);
}

async function received(headers, body: Buffer, key: string) {
  const { session } = await sessionTo((stream) => {
    stream.respond(headers);
    stream.end(body);
  });
  const { exchange, owner } = await capture(() => buffer(session.request()), { secrets: new Secrets([key]) });
  return { response: exchange.response, faults: owner.faults };
}

test("compressed gRPC messages are kept as they came, unless one holds a secret or cannot be read", async () => {
  const key = canary();
  const headers = { "content-type": "application/grpc", "grpc-encoding": "gzip" };
  const plain = grpcMessage(0, Buffer.from("first"));
  const body = Buffer.concat([plain, grpcMessage(1, gzipSync(`key ${key}`))]);
  expect(bodyOf((await received(headers, body, canary())).response)).toEqual(body);
  const { response } = await received(headers, body, key);
  expect(response.decoded).toBe("true");
  expect(bodyOf(response)).toEqual(Buffer.concat([plain, grpcMessage(0, Buffer.from(`key ${stars(key)}`))]));
  const unknown = await received(headers, grpcMessage(1, Buffer.from("snappy")), key);
  expect([unknown.response.no_body, unknown.faults.length]).toEqual(["not-recorded", 1]);
});

test.each([3, 100])("a secret in Bedrock's base64 events, %i characters to each, is cut", async (size) => {
  const key = canary();
  const pieces = `Before it. ${key} and after it.`.match(new RegExp(`.{1,${size}}`, "g"));
  const body = pieces.map((piece) => `{"bytes":"${btoa(JSON.stringify({ delta: { text: piece } }))}"}`).join("");
  const { response } = await received({ "content-type": "application/vnd.amazon.eventstream" }, Buffer.from(body), key);
  const events = String(bodyOf(response)).matchAll(/"bytes":"([^"]+)/g);
  const left = Array.from(events, ([, bytes]) => String(Buffer.from(bytes, "base64"))).join("");
  expect(left).toContain("Bef");
  expect(key.match(/.{3}/g).filter((piece) => left.includes(piece))).toEqual([]);
  expect(left).not.toContain(key.slice(1, 4));
});
