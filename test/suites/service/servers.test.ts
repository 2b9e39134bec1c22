import { createHash, randomBytes } from "node:crypto";
import { createServer, request as httpRequest } from "node:http";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import multipart from "@fastify/multipart";
import { getRequestListener } from "@hono/node-server";
import compression from "compression";
import express from "express";
import Fastify from "fastify";
import { Hono } from "hono";
import { cors } from "hono/cors";
import { streamSSE } from "hono/streaming";
import multer from "multer";
import serverless from "serverless-http";
import { describe, expect, test } from "vitest";
import { openRuns } from "../../../src/entry/read.js";
import { current, drain, stage } from "../../../src/entry/record.js";
import { recordHandler, recordMiddleware } from "../../../src/entry/server.js";
import { gate, recording } from "../../integrations/server/support.js";
import { listen } from "../../support/raw-server.js";

const think = stage("think", async (word: string) => sleep(Math.random() * 5, word));
const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");
let pause: Promise<void>;

async function* answer(word: string) {
  current().tag({ word });
  yield `data: ${await think(word)}\n\n`;
  if (word === "pause") await pause;
  if (word === "break") throw await sleep(20, new Error("it broke"));
  yield `data: ${await think(`${word}!`)}\n\n`;
}

function hono() {
  const app = new Hono().use(cors());
  app.onError((_, c) => c.text("failed", 500));
  app.get("/text", (c) => c.text("plain"));
  app.get("/json", () => Response.json({ plain: true }));
  app.get("/throw", () => Promise.reject(new Error("it threw")));
  app.post("/upload", async (c) => {
    const { file } = await c.req.parseBody();
    return c.text(await think(sha256(new Uint8Array(await (file as File).arrayBuffer()))));
  });
  app.post("/stream", async (c) => {
    const { word } = await c.req.json();
    const events = answer(word);
    if (/^(break|\d*[02468])$/.test(word)) {
      const pull = async (controller) => {
        const { done, value } = await events.next();
        done ? controller.close() : controller.enqueue(Buffer.from(value));
      };
      return c.body(new ReadableStream({ pull }, { highWaterMark: 0 }));
    }
    return streamSSE(c, async (stream) => {
      for await (const event of events) await stream.write(event);
    });
  });
  return app.fetch;
}

function expressApp(...first: any[]) {
  const app = express().set("env", "test");
  app.use(...first, express.json());
  app.get("/text", (_, response) => response.send("plain"));
  app.get("/json", (_, response) => response.json({ plain: true }));
  app.get("/throw", () => Promise.reject(new Error("it threw")));
  app.post("/upload", multer().single("file"), async (request, response) => {
    response.send(await think(sha256(request.file.buffer)));
  });
  app.post("/stream", async (request, response) => {
    for await (const event of answer(request.body.word)) response.write(event);
    response.end();
  });
  return app;
}

const passOn = (_request, _response, next) => next();

/** Each gives a listener for Node's server, which records if it is given options. */
const SERVERS = {
  Hono: (options) => getRequestListener(options ? recordHandler(options, hono()) : hono()),
  "Hono, without Node's objects": (options) => {
    const fetch = options ? recordHandler(options, hono()) : hono();
    return getRequestListener((request) => fetch(request));
  },
  Express: (options) => expressApp(options ? recordMiddleware(options) : passOn),
  async Fastify(options) {
    const app = Fastify().addHook("onRequest", options ? recordMiddleware(options) : passOn);
    await app.register(multipart, { limits: { fileSize: 2 ** 30 } });
    app.get("/text", () => "plain");
    app.get("/json", () => ({ plain: true }));
    app.get("/throw", () => Promise.reject(new Error("it threw")));
    app.post("/upload", async (request) => think(sha256(await (await request.file())!.toBuffer())));
    app.post("/stream", (request: any) => Readable.from(answer(request.body.word)));
    await app.ready();
    return app.routing;
  },
};

const json = { "content-type": "application/json" };
const ask = (origin: string, word: string, signal?: AbortSignal) =>
  fetch(`${origin}/stream`, { method: "POST", headers: json, body: JSON.stringify({ word }), signal });

describe.each(Object.entries(SERVERS))("%s", (name, listenerOf) => {
  async function serve() {
    const recorder = recording({ optional: [think] });
    return { ...recorder, origin: await listen(createServer(await listenerOf(recorder.options))) };
  }

  test("the client gets what it would get unrecorded", async () => {
    const [bare, { origin, next }] = [await listen(createServer(await listenerOf(undefined))), await serve()];
    const seen = async (url: string) => {
      const response = await fetch(url);
      const headers = Object.fromEntries(response.headers);
      return { status: response.status, headers: { ...headers, date: "" }, body: await response.text() };
    };
    for (const path of ["/text", "/json", "/missing"]) {
      const got = await seen(origin + path);
      expect(got).toEqual(await seen(bare + path));
      const run = await next();
      expect(run).toMatchObject({ complete: true, outcomes: { request: "ok" } });
      expect([(await run.stage("request").result()).status, await run.sent()]).toEqual([got.status, got.body]);
    }
  });

  test("200 streams at once each have a whole run of their own", async () => {
    const { origin, options } = await serve();
    const words = Array.from({ length: 200 }, (_, i) => String(i));
    const answers = await Promise.all(words.map(async (word) => (await ask(origin, word)).text()));
    expect(answers).toEqual(words.map((word) => `data: ${word}\n\ndata: ${word}!\n\n`));
    await drain({ timeout: Infinity });
    const found: string[] = [];
    for await (const { tags, stages, complete } of openRuns(options.dir)) {
      const [first, second, request] = stages as any[];
      const body = async (bytes) => Buffer.from(await bytes).toString();
      expect([complete, await first.result(), await second.result()]).toEqual([true, tags.word, `${tags.word}!`]);
      expect(JSON.parse(await body(request.input("request.body")))).toEqual(tags);
      expect(await body(request.output("response.body"))).toBe(answers[Number(tags.word)]);
      found.push(tags.word!);
    }
    expect(found.sort()).toEqual(words.sort());
  });

  test("a handler that throws is an error, before its response or in the middle of it", async () => {
    const { origin, next } = await serve();
    expect((await fetch(`${origin}/throw`)).status).toBe(500);
    // Hono's `onError` makes a response of the error before the recorder can see it.
    const { outcome } = (await next()).record("request");
    expect(outcome).toMatchObject({
      class: "error",
      body: expect.stringMatching(/hono/i.test(name) ? /status 500/ : /^it threw$/),
    });
    await expect(ask(origin, "break").then((response) => response.text())).rejects.toThrow();
    const run = await next();
    expect([run.outcomes.request, await run.sent()]).toEqual(["error", "data: break\n\n"]);
  });

  test("a client that hangs up leaves a partial response, and the handler's later work is recorded", async () => {
    const { origin, next } = await serve();
    const [client, resume] = [new AbortController(), gate()];
    pause = resume;
    await (await ask(origin, "pause", client.signal)).body!.getReader().read();
    client.abort();
    await sleep(100).then(resume.open);
    const run = await next();
    expect(run).toMatchObject({ complete: false, outcomes: { think: "ok", "think#2": "ok", request: "error" } });
    expect(run.entry("response.body").partial).toBeDefined();
    expect(await run.sent()).toBe("data: pause\n\n");
  });

  test("an upload is kept whole, and the stages after it are in its run", async () => {
    const { origin, next } = await serve();
    const [file, form] = [randomBytes(12 * 2 ** 20), new FormData()];
    form.set("file", new Blob([file]), "scan.bin");
    const encoded = new Response(form);
    const headers = { "content-type": encoded.headers.get("content-type")! };
    const body = Buffer.from(await encoded.arrayBuffer());
    expect(await (await fetch(`${origin}/upload`, { method: "POST", headers, body })).text()).toBe(sha256(file));
    const run = await next();
    expect([run.complete, run.stage("think").parent]).toEqual([true, "request"]);
    expect(run.entry("request.body").digest).toBe(`sha256:${sha256(body)}`);
  });

  test("an upload that breaks off is partial", async () => {
    const { origin, next } = await serve();
    const upload = httpRequest(`${origin}/stream`, { method: "POST", headers: { ...json, "content-length": 99 } });
    upload.on("error", () => {}).write('{"word":');
    await sleep(500);
    upload.destroy();
    const run = await next();
    expect([run.outcomes.request, await run.received()]).toEqual(["error", '{"word":']);
    expect(run.entry("request.body").partial).toBeDefined();
  });
});

test.each(["before", "after"])("Express's response is readable with a compressor %s the recorder", async (place) => {
  const { options, next } = recording();
  const both = [compression({ threshold: 0 }), recordMiddleware(options)];
  const response = await fetch(
    `${await listen(createServer(expressApp(place === "before" ? both : both.reverse())))}/text`,
  );
  expect([response.headers.get("content-encoding"), await response.text()]).toEqual(["gzip", "plain"]);
  expect(await (await next()).sent()).toBe("plain");
});

test("a body that Express parsed before the recorder is declared as not recorded", async () => {
  const { options, next } = recording({ stages: [think] });
  await (await ask(await listen(createServer(expressApp(express.json(), recordMiddleware(options)))), "1")).text();
  const run = await next();
  expect(run.complete).toBe(false);
  expect(run.record("request").stagewire.not_recorded).toMatchObject([{ reason: expect.stringContaining("first") }]);
});

test("Express's error in the middle of a stream is not blamed on the client", async () => {
  const { options, next } = recording();
  const app = express().set("env", "test").use(recordMiddleware(options));
  app.get("/", async (_, response) => {
    response.write("Refunds take");
    throw await sleep(10, new Error("the vendor broke off"));
  });
  const origin = await listen(createServer(app));
  await expect(fetch(origin).then((response) => response.text())).rejects.toThrow();
  const { outcome, coverage } = (await next()).record("request");
  expect([outcome.body, coverage.boundaries]).toEqual(["the vendor broke off", []]);
});

test("behind a Lambda adapter, a request keeps its headers and loses its key", async () => {
  const { options, next } = recording();
  const app = express().use(recordMiddleware(options), express.json());
  app.post("/", async (request, response) => void response.send(await think(request.get("x-api-key")!)));
  const key = "Hv4Tq8Wn2Xc6Bd9Lm3Rs7Kp5";
  const headers = { host: "app.example", "content-type": "application/json", "x-api-key": key };
  const event = { httpMethod: "POST", path: "/", headers, body: "{}", requestContext: { identity: {} } };
  expect(await serverless(app)(event, {})).toMatchObject({ statusCode: 200, body: key });
  const run = await next();
  expect(await run.stage("request").args()).toMatchObject([{ headers: { host: "app.example" } }]);
  expect([await run.received(), (await run.everything()).includes(key)]).toEqual(["{}", false]);
});
