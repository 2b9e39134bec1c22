import dgram from "node:dgram";
import dns from "node:dns";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import net from "node:net";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";
import { gzipSync } from "node:zlib";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { run, stage } from "../../src/entry/record.js";
import { replay } from "../../src/entry/replay.js";
import { verify } from "../../src/entry/verify.js";
import { tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { codes, contents, listen, record, serve } from "./support.js";

const post = (url, body, headers?) => fetch(url, { method: "POST", body, headers }).then((response) => response.text());
const counting = () => serve((_, response, __, count) => response.end(`answer ${count}`));

/** Records a stage's call and replays it. The replay must agree, and the server must hear nothing of it. */
async function roundTrip(server, call, options?) {
  const pipeline = stage("call", call);
  const recorded = await record(pipeline, { input: server.url, ...options });
  // What the client sent last, such as a goodbye, must have arrived.
  await sleep(5).then(() => setImmediate());
  const before = server.bytes();
  const report = await replay(recorded.dir, pipeline);
  expect(report.rows.filter(({ result }) => result !== "PASS")).toEqual([]);
  expect(report.value).toEqual(recorded.value);
  expect(server.bytes()).toBe(before);
  return report;
}

function viaHttp(url, options = {}, body?) {
  return new Promise((resolve, reject) => {
    const request = http.request(url, options, (response) =>
      text(response).then((body) => resolve({ body, trailers: response.trailers }), reject),
    );
    request.on("error", reject);
    if (options.headers?.expect) request.on("continue", () => request.end(body));
    else request.end(body);
  });
}

async function viaHttp2(session, body = "") {
  const stream = session.request({ ":method": "POST", ":path": "/ask" }).end(body);
  const [headers] = await once(stream, "response");
  return `${headers[":status"]} ${await text(stream)}`;
}

describe("the client parses the recorded bytes", () => {
  test("openai: a retry after 429, then gzip, with no key in the environment", async () => {
    const completion = {
      id: "c1",
      object: "chat.completion",
      model: "m",
      choices: [{ message: { content: "héllo" } }],
    };
    const server = await serve((_, response, __, count) => {
      if (count === 1) return response.writeHead(429, { "retry-after-ms": "1" }).end("{}");
      response.writeHead(200, { "content-type": "application/json", "content-encoding": "gzip" });
      response.end(gzipSync(JSON.stringify(completion)));
    });
    const ask = stage("ask", (baseURL) =>
      new OpenAI({ baseURL }).chat.completions.create({ model: "m", messages: [] }),
    );
    vi.stubEnv("OPENAI_API_KEY", "sk-live-0123456789abcdefghijklmnopqrstuvwxyz");
    const { dir } = await record(ask, { input: server.url });
    vi.stubEnv("OPENAI_API_KEY", undefined);
    onTestFinished(() => void vi.unstubAllEnvs());
    const before = contents(dir);
    const { rows, value } = await replay(dir, ask);
    expect(rows.map(({ result, detail }) => `${result} ${detail.slice(-3)}`)).toEqual([
      "PASS 429",
      "PASS 200",
      "PASS run",
    ]);
    expect(value).toEqual(completion);
    expect(process.env.OPENAI_API_KEY).toBeUndefined();
    expect(contents(dir)).toEqual(before);
  });

  test("a pipeline that returns an SSE stream is read to its end offline", async () => {
    const server = await serve(async (_, response) => {
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const n of [1, 2]) await sleep(2, response.write(`data: {"n":${n}}\n\n`));
      response.end("data: [DONE]\n\n");
    });
    const ask = stage("ask", (baseURL) =>
      new OpenAI({ baseURL, apiKey: "k" }).chat.completions.create({ model: "m", messages: [], stream: true }),
    );
    const { dir } = await record(
      async (url) => {
        for await (const _ of await ask(url));
      },
      { input: server.url },
    );
    expect(await replay(dir, ask)).toMatchObject({ value: [{ n: 1 }, { n: 2 }], summary: { result: "PASS", pass: 2 } });
  });

  test.each([
    [
      "chunk extensions and trailers",
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\nab\r\n1\r\nc\r\n0\r\nAge: 1\r\n\r\n",
    ],
    ["a body that ends with the connection", "HTTP/1.0 200 OK\r\n\r\nabc"],
    [
      "early hints",
      "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 3\r\nConnection: close\r\n\r\nabc",
    ],
  ])("%s", async (_, bytes) => {
    const server = await listen(net.createServer((socket) => socket.once("data", () => socket.end(bytes))));
    expect((await roundTrip(server, async (url) => (await fetch(url)).text())).value).toBe("abc");
    expect((await roundTrip(server, (url) => viaHttp(url, { agent: false }))).value.body).toBe("abc");
  });

  test("redirects, HEAD, 204, a large body and 100-continue", async () => {
    const server = await serve((request, response, body) => {
      if (request.url === "/old") response.writeHead(307, { location: `${server.url}/new?sig=0123456789abcdef` });
      if (request.url === "/none") response.writeHead(204);
      response.end(request.url === "/large" ? "x".repeat(5e6) : body);
    });
    const { value } = await roundTrip(server, async (url) => [
      await post(`${url}/old`, "moved"),
      (await fetch(url, { method: "HEAD" })).status,
      (await fetch(`${url}/none`)).status,
      (await post(`${url}/large`, "y".repeat(5e6))).length,
      (await viaHttp(url, { method: "PUT", headers: { expect: "100-continue" } }, "late")).body,
    ]);
    expect(value).toEqual(["moved", 200, 204, 5e6, "late"]);
  });

  test.each(["resetAndDestroy", "end"])(
    "a response that broke off (%s) gives its bytes, then its error",
    async (how) => {
      let peer: net.Socket | undefined;
      const server = await serve((request, response) => {
        peer = request.socket;
        response.write("the start");
      });
      const { value } = await roundTrip(server, async (url) => {
        let seen = "";
        try {
          for await (const bytes of (await fetch(url)).body) {
            seen += Buffer.from(bytes);
            peer?.[how]();
            peer = undefined;
          }
        } catch (error) {
          return [seen, error.cause.code];
        }
      });
      expect(value).toEqual(["the start", how === "end" ? "UND_ERR_SOCKET" : "ECONNRESET"]);
    },
  );

  test("a refused connection happens again", async () => {
    const closed = net.createServer();
    const dead = await listen(closed);
    closed.close();
    const failure = (error) => error.cause?.code ?? error.code;
    const refused = await roundTrip(dead, async (url) => [
      await post(url, "a").catch(failure),
      await viaHttp(url).catch(failure),
    ]);
    expect(refused.value).toEqual(["ECONNREFUSED", "ECONNREFUSED"]);
  });

  slowTest("the client's own timeout happens again", async () => {
    const slow = (url) => fetch(url, { signal: AbortSignal.timeout(1000) }).catch(({ name }) => name);
    expect((await roundTrip(await serve(() => {}), slow)).value).toBe("TimeoutError");
  });

  test("a compressed body that was stored decoded, for the key in it, is served without its coding", async () => {
    const key = "sk-echoed-0123456789abcdef";
    const server = await serve((_, response) =>
      response.writeHead(401, { "content-encoding": "gzip" }).end(gzipSync(`bad ${key}`)),
    );
    const ask = stage("ask", (url) => post(url, "q", { authorization: `Bearer ${key}` }));
    const report = await replay((await record(ask, { input: server.url })).dir, ask);
    expect(report.value).toBe(`bad ${"*".repeat(key.length)}`);
    // What the stage returned in the run is under the cut.
    expect([codes(report), report.summary.result]).toEqual([["PASS", "not-compared"], "NOT-RUN"]);
  });

  slowTest("a large response that broke off is read in full first", async () => {
    const server = await serve((request, response) => response.write("x".repeat(8e6), () => request.socket.end()));
    const { value } = await roundTrip(server, async (url) => {
      const [response] = await once(http.get(url), "response");
      let length = 0;
      await once(
        response.on("data", (bytes) => (length += bytes.length)),
        "error",
      );
      return length;
    });
    expect(value).toBe(8e6);
  });

  test("HTTP/2 on a new session and on one from before, and across protocols", async () => {
    let count = 0;
    const server = await listen(http2.createServer((_, response) => response.end(`answer ${++count}`)));
    await roundTrip(server, async (url) => {
      const session = http2.connect(url);
      return Promise.all([viaHttp2(session, "a"), viaHttp2(session, "b")]).finally(
        () => new Promise((closed) => session.close(closed)),
      );
    });
    const warm = http2.connect(server.url);
    onTestFinished(() => warm.destroy());
    const { dir } = await record(stage("call", () => viaHttp2(warm, "q")));
    expect(
      (
        await replay(
          dir,
          stage("call", () => viaHttp2(warm, "q")),
        )
      ).value,
    ).toBe("200 answer 3");
    expect((await replay(dir, () => viaHttp(`${server.url}/ask`, { method: "POST" }, "q"))).value.body).toBe(
      "answer 3",
    );
    expect(await viaHttp2(warm)).toBe("200 answer 4");
  });
});

describe("each call gets its own answer", () => {
  test("identical parallel calls, though the stages now start their requests in the other order", async () => {
    const server = await counting();
    let delay = (i) => i * 20;
    const sample = stage("sample", async (i) => sleep(delay(i)).then(() => post(server.url, "same")));
    const pipeline = () => Promise.all([0, 1, 2].map((i) => sample(i)));
    const { dir, value } = await record(pipeline);
    delay = (i) => 40 - i * 20;
    expect(await replay(dir, pipeline)).toMatchObject({ value, summary: { result: "PASS" } });
  });

  slowTest("forty identical calls within one stage", async () => {
    const { value } = await roundTrip(await counting(), (url) =>
      Promise.all(Array.from({ length: 40 }, () => post(url, "same"))),
    );
    expect(new Set(value).size).toBe(40);
  });

  test.each([
    ["fetch", (url, body) => fetch(url, { method: "POST", body, duplex: "half" }).then((response) => response.text())],
    [
      "node:http",
      (url, body) => new Promise((done) => body.pipe(http.request(url, { method: "POST" }, done))).then(text),
    ],
  ])("identical calls by %s, though they now arrive in the other order", async (_, send) => {
    const server = await counting();
    async function* after(ms) {
      yield Buffer.from("sa");
      yield sleep(ms, Buffer.from("me"));
    }
    const pipeline = (delays) =>
      stage("ask", () => Promise.all(delays.map((ms) => send(server.url, Readable.from(after(ms))))));
    const { dir, value } = await record(pipeline([0, 40]));
    expect(await replay(dir, pipeline([40, 0]))).toMatchObject({ value, summary: { result: "PASS" } });
  });

  test("a race has the same winner", async () => {
    const server = await serve((_, response, body) => sleep(body === "slow" ? 150 : 0).then(() => response.end(body)));
    const { value } = await roundTrip(server, async (url) => {
      const calls = [post(url, "slow"), post(url, "quick")];
      return [await Promise.race(calls), await Promise.all(calls)];
    });
    expect(value[0]).toBe("quick");
  });
});

describe("matching", () => {
  test("ignores multipart boundaries, keys of another length, volatile headers and the loopback port", async () => {
    const server = await counting();
    const upload = (origin, key) =>
      stage("upload", async () => {
        const form = new FormData();
        form.set("file", new Blob([new Uint8Array([0, 255, 13, 10])]), "a.bin");
        form.set("note", key);
        const headers = {
          authorization: `Bearer ${key}`,
          "user-agent": key.slice(0, 4),
          "idempotency-key": crypto.randomUUID(),
        };
        return [
          await post(`${origin}/up?key=${key}`, form, headers),
          await post(origin, JSON.stringify({ api_key: key, n: 1 })),
        ];
      });
    const { dir, value } = await record(upload(server.url, "sk-first-0123456789abcdefgh"));
    const report = await replay(dir, upload("http://localhost:1234", "other-key-42"));
    expect(report).toMatchObject({ value, summary: { result: "PASS" } });
  });

  test.each([
    ["body", (url) => post(`${url}/a?limit=1`, '{"topK":3}'), { path: "body.topK", before: "5", after: "3" }],
    [
      "query",
      (url) => post(`${url}/a?limit=2`, '{"topK":5}'),
      { path: "url", after: expect.stringMatching(/limit=2$/) },
    ],
    ["path", (url) => post(`${url}/b?limit=1`, '{"topK":5}'), { path: "url" }],
    ["host", () => post("https://vendor.invalid/a?limit=1", '{"topK":5}'), { path: "url" }],
    [
      "header",
      (url) => post(`${url}/a?limit=1`, '{"topK":5}', { accept: "text/csv" }),
      { path: "header accept", after: "text/csv" },
    ],
  ])("another %s is reported and never sent", async (_, call, change) => {
    const server = await counting();
    const { dir } = await record(
      stage("ask", (url) => post(`${url}/a?limit=1`, '{"topK":5}')),
      { input: server.url },
    );
    const before = server.received();
    const { rows, error, summary } = await replay(
      dir,
      stage("ask", (url) => call(url).catch(() => call(url))),
    );
    expect(rows.filter(({ name }) => name === "exchange")).toMatchObject([
      { code: "request-differs", subject: "ask", changes: [change] },
    ]);
    expect(error.cause.code).toBe("refused");
    expect([summary.result, server.received()]).toEqual(["FAIL", before]);
  });

  test("a report shows no live key", async () => {
    const server = await counting();
    const ask = (key, q) =>
      stage("ask", () =>
        post(`${server.url}/${q}?k=${key}`, JSON.stringify({ api_key: key, q }), { "x-api-key": key }),
      );
    const { dir } = await record(ask("sk-old-0123456789abcdef", "one"));
    const { rows } = await replay(dir, ask("hunter2", "two"));
    expect(rows[0].changes.map(({ path }) => path)).toEqual(["url", "body.q"]);
    expect(JSON.stringify(rows)).not.toContain("hunter2");
  });

  test("a call too many and a call too few are both findings", async () => {
    const server = await counting();
    const times = (n) =>
      stage("ask", async () => {
        for (let i = 0; i < n; i++) await post(server.url, "q").catch(() => {});
      });
    const { dir } = await record(times(2));
    expect(codes(await replay(dir, times(3)))).toEqual(["PASS", "PASS", "request-not-recorded", "PASS"]);
    expect(codes(await replay(dir, times(1)))).toEqual(["PASS", "request-not-made", "PASS"]);
  });
});

describe("nothing gets out", () => {
  test("not TCP, TLS, UDP, DNS or an upgrade, nor a socket that was open before", async () => {
    const server = await listen(net.createServer((socket) => socket.resume()));
    const udp = dgram.createSocket("udp4");
    await once(udp.bind(0, "127.0.0.1"), "listening");
    onTestFinished(() => void udp.close());
    const warm = net.connect(server.port, "127.0.0.1");
    await once(warm, "connect");
    const { dir } = await record(stage("s", () => 1));
    const before = server.received();
    const failure = (emitter) => once(emitter, "error").then(([error]) => error.code);
    const report = await replay(dir, () => {
      warm.write("\0\0\0\x08SELECT 1");
      return Promise.all([
        failure(warm),
        failure(net.connect(server.port, "127.0.0.1")),
        failure(tls.connect({ port: server.port, host: "localhost" })),
        failure(http.get(server.url, { headers: { connection: "upgrade", upgrade: "websocket" } })),
        new Promise((done) => udp.send("x", udp.address().port, "127.0.0.1", (error) => done(error?.code))),
        dns.promises.lookup("vendor.invalid").catch(({ code }) => code),
      ]);
    });
    expect(report.value).toEqual(Array(6).fill("refused"));
    expect(codes(report).filter((code) => code === "connection-refused")).toHaveLength(6);
    expect(server.received()).toBe(before);
  });

  test("a keep-alive socket from before is answered from the run, and the network works again afterwards", async () => {
    const server = await counting();
    const agent = new http.Agent({ keepAlive: true });
    const both = async (url) => [await post(url, "q"), (await viaHttp(url, { agent })).body];
    expect((await roundTrip(server, both)).value).toEqual(["answer 1", "answer 2"]);
    expect(await both(server.url)).toEqual(["answer 3", "answer 4"]);
  });

  test("the real peer of such a socket may hang up in the middle of the replay", async () => {
    let peer: net.Socket;
    const server = await serve((request, response) => {
      peer = request.socket;
      response.end("answer");
    });
    const agent = new http.Agent({ keepAlive: true });
    const pipeline = (meanwhile) =>
      stage("ask", async () => {
        const request = http.request(server.url, { agent, method: "POST" });
        await new Promise((written) => request.write("first half", written));
        await sleep(20, meanwhile());
        return text((await once(request.end("second half"), "response"))[0]);
      });
    const { dir } = await record(pipeline(() => {}));
    expect(
      await replay(
        dir,
        pipeline(() => peer.destroy()),
      ),
    ).toMatchObject({ value: "answer" });
  });

  test("every patch is undone, also when the module is unusable", async () => {
    const { dir } = await record(stage("s", () => 1));
    const patched = () => [
      net.Socket.prototype.connect,
      net.Socket.prototype._writeGeneric,
      tls.connect,
      dns.lookup,
      dgram.Socket.prototype.send,
    ];
    const before = patched();
    await expect(replay(dir, {})).rejects.toMatchObject({ code: "bad-module" });
    await replay(dir, () => Promise.reject(new Error("no")));
    expect(patched()).toEqual(before);
  });

  test("a test's fake clock and a long temporary path do not stop it", async () => {
    const server = await counting();
    const ask = stage("ask", () => Promise.all([1, 2].map(() => viaHttp(server.url, { agent: false }))));
    const { dir } = await record(ask);
    const long = join(tempDir(), "x".repeat(100));
    mkdirSync(long);
    vi.stubEnv("TMPDIR", long).useFakeTimers();
    const { summary } = await replay(dir, ask).finally(() => vi.useRealTimers().unstubAllEnvs());
    expect(summary.result).toBe("PASS");
  });

  test("replays at the same time take turns", async () => {
    const server = await counting();
    const ask = stage("ask", () => post(server.url, "q"));
    const runs = [await record(ask), await record(ask)];
    const reports = await Promise.all(runs.map(({ dir }) => replay(dir, ask)));
    expect(reports.map(({ value }) => value)).toEqual(["answer 1", "answer 2"]);
  });
});

describe("the verdict", () => {
  test("an incident happens again, and its fix shows as a difference", async () => {
    const server = await serve((_, response) => response.end("<html>"));
    const ask = stage("ask", () => post(server.url, "q"));
    const pipeline = (parse) => async () => stage("parse", parse)(await ask());
    const { dir, error } = await record(pipeline((text) => JSON.parse(text)));
    expect(
      await replay(
        dir,
        pipeline((text) => JSON.parse(text)),
      ),
    ).toMatchObject({ error, summary: { result: "PASS" } });
    const fixed = await replay(
      dir,
      pipeline(() => "fallback"),
    );
    expect(fixed.value).toBe("fallback");
    expect(fixed.rows[1]).toMatchObject({
      code: "output-differs",
      subject: "parse",
      changes: [{ path: "outcome" }, { path: "result", after: '"fallback"' }],
    });
  });

  test("a throw outside the stages counts, either way", async () => {
    const one = stage("one", () => 1);
    const throwing = async () => Promise.reject(new Error(`after ${one()}`));
    const [fine, failed] = [await record(() => one()), await record(throwing)];
    expect(codes(await replay(fine.dir, throwing))).toEqual(["PASS", "outcome-differs"]);
    expect(codes(await replay(failed.dir, () => one()))).toEqual(["PASS", "outcome-differs"]);
    expect(codes(await replay(failed.dir, throwing))).toEqual(["PASS"]);
  });

  test("the input comes back as it was given", async () => {
    const { dir } = await record(() => stage("s", () => 1)(), { input: "\uFEFFtwo\r\nlines" });
    expect((await replay(dir, (input) => input)).value).toBe("\uFEFFtwo\r\nlines");
  });

  test("a noisy field can be ignored", async () => {
    const timed = stage("timed", () => ({ took: performance.now() }));
    const { dir } = await record(() => timed());
    expect(codes(await replay(dir, () => timed()))).toEqual(["unstable"]);
    expect((await replay(dir, () => timed(), { ignore: ["took"] })).rows[0].detail).toMatch(/ignoring took$/);
  });

  test("no code is run where the input or a response is withheld; an input can be given", async () => {
    const server = await counting();
    const pipeline = vi.fn();
    const hidden = await record(stage("ask", () => post(server.url, "q"), { wire: { withhold: true } }));
    const personal = await record(() => stage("s", () => 1)(), { input: "a name", inputLabel: { withhold: true } });
    for (const { dir } of [hidden, personal]) {
      expect(await replay(dir, pipeline)).toMatchObject({
        rows: [{ code: "withheld" }],
        summary: { result: "NOT-RUN" },
      });
    }
    expect(pipeline).not.toHaveBeenCalled();
    expect((await replay(personal.dir, (name) => name, { input: "given" })).value).toBe("given");
  });

  test("a replay that is itself recorded names its source, and holds the same exchange", async () => {
    const server = await serve((_, response) => response.writeHead(200, { connection: "close" }).end("answer"));
    const ask = stage("ask", (url) => post(url, "q"));
    const dir = tempDir();
    const source = await record(ask, { input: server.url, dir });
    const { value, summary } = await replay(source.dir, (input) => run({ dir, input }, ask));
    expect(summary).toMatchObject({ result: "PASS", pass: 2 });
    const [first, second] = [source, value].map(({ dir }) => {
      const { chain } = JSON.parse(readFileSync(join(dir, "MANIFEST.json"), "utf8"));
      return JSON.parse(readFileSync(join(dir, chain[0].file), "utf8"));
    });
    expect(second.stagewire.replay_of).toEqual({ id: source.id, head: source.head });
    expect(second.stagewire.exchanges[0].response).toEqual(first.stagewire.exchanges[0].response);
    expect(second.outputs).toEqual(first.outputs);
    expect((await verify(value.dir)).summary.result).toBe("PASS");
  });
});
