import { setTimeout as sleep } from "node:timers/promises";
import zlib, { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { Secrets } from "../../src/redact/secrets.js";
import { chunk, chunkedHead, closedOrigin, head, LAST_CHUNK, ok, rawServer } from "../support/raw-server.js";
import { TRANSPORTS, viaFetch, viaNodeHttp } from "./clients.js";
import { bodyOf, canary, capture, stars, storedText, wireText } from "./owner.js";

const JSON_TYPE = "Content-Type: application/json";
const bearer = (key: string) => ({ headers: { authorization: `Bearer ${key}` } });

/** Sends a key, and has the server answer with `response`. */
async function echo(key: string, response: string, call = viaNodeHttp) {
  const server = await rawServer(({ send }) => send(response));
  return { ...(await capture(() => call(server.origin, bearer(key)))), raw: server.exchanges[0] };
}

const cutParts = (text: string, cuts) => cuts.map(({ start, end }) => text.slice(Number(start), Number(end)));

describe.each(TRANSPORTS)("$transport", ({ call }) => {
  const CREDENTIALS = {
    authorization: (key) => ["/", bearer(key)],
    "x-api-key": (key) => ["/", { headers: { "x-api-key": key } }],
    "Basic, decoded": (key) => ["/", { headers: { authorization: `Basic ${btoa(`user:${key}`)}` } }],
    "a cookie": (key) => ["/", { headers: { cookie: `theme=dark; id=${key}` } }],
    "the query": (key) => [`/?alt=sse&key=${key}`, {}],
    "a JSON field": (key) => ["/", { method: "POST", body: JSON.stringify({ nested: { apiKey: key } }) }],
    "a form field": (key) => [
      "/",
      {
        method: "POST",
        headers: { "content-type": "application/x-www-form-urlencoded" },
        body: `a=1&client_secret=${key}`,
      },
    ],
  };

  test.each(Object.entries(CREDENTIALS))("a key sent in %s is cut there and from every echo", async (_name, place) => {
    const key = canary();
    const [path, options] = place(key);
    const server = await rawServer(({ send }) =>
      send(
        head(`200 ${key}`, "Transfer-Encoding: chunked", `Content-Type: text/${key}`, `${key}: 1`),
        chunk(`<${key}>`, `;${key}`),
        LAST_CHUNK,
      ),
    );
    const { exchange, exchanges, value } = await capture(() => call(server.origin + path, options));
    expect(String(value)).toBe(`<${key}>`);
    expect(storedText(exchanges).toLowerCase()).not.toContain(key.toLowerCase());
    expect(wireText(exchange.response)).toBe(
      server.exchanges[0].sent.replaceAll(key, stars(key)).replace("*: 1", "*: *"),
    );
    expect(exchange.response).toMatchObject({ body_exact: "false", body: { cuts: [{ start: "1", end: "35" }] } });
  });

  test("a value that is not on an allow-list is cut in place, and the cut is declared", async () => {
    const server = await rawServer(({ send }) => send(ok("hi", "ETag: abc", "X-Request-Id: 7")));
    const { exchange } = await capture(() =>
      call(`${server.origin}/p?q=a%20b&alt=sse&bare&none=`, { headers: { "x-mine": "one" } }),
    );
    const { received, sent } = server.exchanges[0];
    expect(cutParts(received, exchange.request.head_cuts)).toEqual(["a%20b", "bare", "one"]);
    expect(exchange.request.head_cuts.map(({ reason }) => reason)).toEqual(["query:q", "query", "header:x-mine"]);
    expect(exchange.request.head).toBe(received.replace(/a%20b|bare|\bone/g, stars));
    expect(exchange.url).toBe(`${server.origin}/p?q=*****&alt=sse&****&none=`);
    expect(wireText(exchange.response)).toBe(sent.replace("abc", "***"));
    expect(exchange.response.body_exact).toBe("true");
  });

  test("`keep` adds to the allow-lists, but never a credential", async () => {
    const server = await rawServer(({ send }) => send(ok("")));
    const keep = { headers: new Set(["x-mine", "x-api-key"]), query: new Set(["q", "api_key"]) };
    const headers = { "x-mine": "one", "x-api-key": "tiny" };
    const { exchange } = await capture(() => call(`${server.origin}/?Q=two&api_key=wee`, { headers }), { keep });
    expect(exchange.request.head).toBe(server.exchanges[0].received.replace(/tiny|wee/g, stars));
  });

  test("a key is learned even if the connection is refused", async () => {
    const key = canary();
    const origin = await closedOrigin();
    const { exchanges } = await capture(() => expect(call(`${origin}/${key}`, bearer(key))).rejects.toThrow());
    expect(storedText(exchanges)).not.toContain(key);
    expect(new Secrets().findValues(Buffer.from(key))).toHaveLength(1);
  });

  test("withheld bodies leave no byte and no framing", async () => {
    const server = await rawServer(({ send }) => send(chunkedHead(), chunk("Ada ".repeat(2 ** 21)), LAST_CHUNK));
    const { exchange, owner } = await capture(() => call(server.origin, { method: "POST", body: "Ada" }), {
      keepsBodies: false,
    });
    for (const message of [exchange.request, exchange.response]) {
      expect(message).toEqual({
        head: expect.any(String),
        head_form: "wire",
        no_body: "withheld",
        body_exact: "false",
      });
    }
    expect(owner.spools).toEqual([]);
  });
});

test.each([
  ["an unknown header", (key) => ["/", { headers: { "x-anything": key } }]],
  ["an unknown parameter", (key) => [`/?anything=${key}`, {}]],
  ["a bare query", (key) => [`/?${key}`, {}]],
  ["an allowed header, if it looks issued", (key) => ["/", { headers: { "user-agent": `app/1 (sk-${key})` } }]],
])("a key in %s is not stored", async (_name, place) => {
  const key = canary();
  const [path, options] = place(key);
  const server = await rawServer(({ send }) => send(ok("")));
  expect(storedText((await capture(() => viaFetch(server.origin + path, options))).exchanges)).not.toContain(key);
});

test("the URL's user part is cut, also from a request to a plain proxy", async () => {
  const [key, other] = [canary(), canary()];
  const server = await rawServer(({ send }) => send(ok(`${key} ${other}`)));
  const url = server.origin.replace("//", `//me:${key}@`);
  const { exchange, exchanges } = await capture(() => viaNodeHttp(url, { path: `http://${other}@far.test/x` }));
  expect(storedText(exchanges)).not.toMatch(new RegExp(`${key}|${other}`));
  expect(exchange.url).toBe(`http://${stars(other)}@far.test/x`);
});

test("interim heads, trailers, set-cookie and location follow the same rules", async () => {
  const [early, cookie, code, late] = [canary(), canary(), canary(), canary()];
  const { exchange, raw } = await echo(
    canary(),
    head("103 Early Hints", `Link: ${early}`) +
      chunkedHead(`Set-Cookie: sid=${cookie}`, `Location: //me:pw@a.test/in?code=${code}#t=${code}`) +
      `${chunk(cookie)}0\r\nX-Late: ${late}\r\nServer: kept\r\n\r\n`,
  );
  const cut = new RegExp(`${early}|(sid=)?${cookie}|me:pw|${code}|${late}`, "g");
  expect(wireText(exchange.response)).toBe(raw.sent.replace(cut, stars));
  expect(exchange.response.framing.cuts).toEqual([{ start: "17", end: "51", reason: "header:x-late" }]);
});

test("a token response is learned before the application has it", async () => {
  const token = canary();
  const body = gzipSync(JSON.stringify({ access_token: token, token_type: "Bearer" }));
  const server = await rawServer(({ send }) => send(ok(body, JSON_TYPE, "Content-Encoding: gzip")));
  const { value, exchange } = await capture(async () => new Secrets().findValues(await viaFetch(server.origin)));
  expect(value).toHaveLength(1);
  expect(JSON.parse(String(bodyOf(exchange.response)))).toEqual({ access_token: stars(token), token_type: "Bearer" });
});

test("a credential among a multipart form's fields is cut, and the others are kept", async () => {
  const key = canary();
  const server = await rawServer(({ send }) => send(ok("")));
  const body = new FormData();
  body.set("model", "stand-in-2026-large");
  body.set("api_key", key);
  const { exchange } = await capture(() => fetch(server.origin, { method: "POST", body }));
  expect(wireText(exchange.request)).toBe(server.exchanges[0].received.replace(key, stars));
});

test("a short credential is cut where it was found, and nowhere else", async () => {
  const { exchange } = await echo("letmein", ok('{"password":"hunter2","hint":"hunter2 letmein"}', JSON_TYPE));
  expect(String(bodyOf(exchange.response))).toBe('{"password":"*******","hint":"hunter2 letmein"}');
  expect(exchange.request.head).not.toContain("letmein");
});

test("ordinary text is never cut", async () => {
  const body = JSON.stringify({
    logprobs: [{ token: "_configuration", logprob: -1 }],
    key: "reports/2026/q1.pdf",
    next_page_token: "CgwI1234567890abcdef",
    max_tokens: "4096",
    tool: { password: { type: "string" } },
    location: "Europe/Amsterdam",
    text: 'Set "password": "your password here" and send Authorization: Bearer YOUR_KEY',
  });
  const server = await rawServer(({ send }) => send(ok(body, JSON_TYPE)));
  const { exchange } = await capture(() => viaFetch(server.origin, { headers: { cookie: "tz=Europe/Amsterdam" } }));
  expect(wireText(exchange.response)).toBe(server.exchanges[0].sent);
  expect(exchange.response.body_exact).toBe("true");
});

test("a key that is split between chunks and packets is cut, and the framing holds", async () => {
  const key = canary();
  const server = await rawServer(async ({ send }) => {
    send(chunkedHead(), chunk(`a ${key.slice(0, 9)}`));
    await sleep(10);
    send(chunk(`${key.slice(9)} z`), LAST_CHUNK);
  });
  const { exchange } = await capture(() => viaFetch(server.origin, bearer(key)));
  expect(wireText(exchange.response)).toBe(
    server.exchanges[0].sent.replace(key.slice(0, 9), stars).replace(key.slice(9), stars),
  );
});

test("a key that two choices spell out over interleaved events is cut from each", async () => {
  const key = canary();
  const events = (text: string) =>
    `say ${text}!`
      .match(/.{1,3}/g)
      .flatMap((content) =>
        [0, 1].map((index) => `data: ${JSON.stringify({ choices: [{ index, delta: { content } }] })}\n\n`),
      )
      .join("");
  const { exchange } = await echo(key, ok(events(key), "Content-Type: text/event-stream"));
  expect(String(bodyOf(exchange.response))).toBe(events(stars(key)));
});

describe("compressed bodies", () => {
  const CODINGS = [
    ["gzip", gzipSync],
    ["GZIP", (text) => gzipSync(text, { level: 0 })],
    ["x-gzip", (text) => Buffer.concat([gzipSync(text.slice(0, 20)), gzipSync(text.slice(20))])],
    ["deflate", deflateSync],
    ["deflate", deflateRawSync],
    ["br", brotliCompressSync],
    ["gzip, br", (text) => brotliCompressSync(gzipSync(text))],
    ...(zlib.zstdCompressSync ? [["zstd", zlib.zstdCompressSync]] : []),
  ];

  test.each(CODINGS)(
    "%s is stored decoded and cut if it holds a key, and else as it came",
    async (coding, compress) => {
      const key = canary();
      const text = `Your key is ${key}. ${"And so on. ".repeat(20_000)}`;
      const response = chunkedHead(`Content-Encoding: ${coding}`) + chunk(compress(text)) + LAST_CHUNK;
      const clean = await echo(canary(), response);
      expect(wireText(clean.exchange.response)).toBe(clean.raw.sent);
      expect(clean.exchange.response.unsearched).toBeUndefined();

      const { exchange } = await echo(key, response);
      expect(String(bodyOf(exchange.response))).toBe(text.replace(key, stars));
      expect(exchange.response).toMatchObject({ decoded: "true", body_exact: "false", inexact: expect.any(String) });
      expect(exchange.response.framing).toBeUndefined();
    },
  );

  test("a wrong checksum does not hide a key", async () => {
    const key = canary();
    const body = gzipSync(`key ${key}`);
    const { exchange } = await echo(key, ok(body.fill(1, body.length - 8), "Content-Encoding: gzip"));
    expect(String(bodyOf(exchange.response))).toBe(`key ${stars(key)}`);
  });

  test("nor does a coding that was named and not applied", async () => {
    const key = canary();
    expect(storedText((await echo(key, ok(`key ${key}`, "Content-Encoding: gzip"))).exchanges)).not.toContain(key);
  });

  test.each([
    ["an unknown coding", () => ok("opaque", "Content-Encoding: compress"), /cannot decode/],
    [
      "a bomb",
      () => ok(gzipSync(gzipSync(Buffer.alloc(80 * 2 ** 20), { level: 1 })), "Content-Encoding: gzip, gzip"),
      /times its size/,
    ],
  ])("%s cannot be searched, so it is not kept", async (_name, response, why) => {
    const { exchange, owner } = await echo(canary(), response());
    expect(exchange.response).toMatchObject({
      no_body: "not-recorded",
      body_exact: "false",
      inexact: expect.stringMatching(why),
    });
    expect(owner.faults).toEqual([expect.stringMatching(why)]);
  });
});

test.each([
  ["plain", "Content-Type: text/plain", (text) => text],
  ["gzip", "Content-Encoding: gzip", (text) => gzipSync(text, { finishFlush: zlib.constants.Z_SYNC_FLUSH })],
  ["event", "Content-Type: text/event-stream", (text) => `data: {"text":"${text}"}\n\n`],
])("a %s body that breaks off inside a key keeps none of the key", async (_name, field, encode) => {
  const key = canary();
  const server = await rawServer(({ send, socket }) => {
    send(chunkedHead(field), chunk(encode(`key ${key.slice(0, 30)}`)));
    socket.end();
  });
  const { exchange } = await capture(() => expect(viaNodeHttp(server.origin, bearer(key))).rejects.toThrow());
  expect(String(bodyOf(exchange.response))).toContain(`key ${"*".repeat(30)}`);
});
