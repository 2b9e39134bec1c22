import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { chunk, chunkedHead, closedOrigin, head, LAST_CHUNK, ok, rawServer } from "../support/raw-server.js";
import { TRANSPORTS, viaFetch, viaNodeHttp } from "./clients.js";
import { bodyOf, capture, expectExact, TestOwner, wireText } from "./owner.js";

const TEXT = "The same bytes, as they came. ".repeat(40);

const RESPONSES = {
  "a sized body": ok(TEXT, "Content-Type: text/plain"),
  "odd case and spacing": "HTTP/1.1 200 Fine \xe9\r\ncOnTeNt-LeNgTh:2\r\nVary:   a\t \r\nVary: b\r\n\r\nhi",
  "every byte value": ok(Uint8Array.from({ length: 256 }, (_, i) => i)),
  gzip: ok(gzipSync(TEXT), "Content-Encoding: gzip"),
  deflate: ok(deflateSync(TEXT), "Content-Encoding: deflate"),
  "bare deflate": ok(deflateRawSync(TEXT), "Content-Encoding: deflate"),
  brotli: ok(brotliCompressSync(TEXT), "Content-Encoding: br"),
  "chunks with extensions and trailers": `${chunkedHead()}${chunk("one", ";a=b")}00A\r\n0\r\n\r\n12345\r\n0;end\r\nServer: late\r\n\r\n`,
  "chunked gzip": chunkedHead("Content-Encoding: gzip") + chunk(gzipSync(TEXT)) + LAST_CHUNK,
  "an empty chunked body": chunkedHead() + LAST_CHUNK,
  "early hints": head("103 Early Hints", "Server: soon") + ok("hi"),
  "no content": head("204 No Content"),
  "not modified, with a length": head("304 Not Modified", "Content-Length: 0"),
  "an error": `${head("500 Oops", "Content-Length: 4")}oops`,
};

describe.each(TRANSPORTS)("$transport", ({ transport, call }) => {
  test.each(Object.entries(RESPONSES))("keeps %s exactly", async (_name, response) => {
    const server = await rawServer(({ send }) => send(response));
    const { exchange, owner } = await capture(() => call(`${server.origin}/a?alt=sse`, { method: "POST", body: "é?" }));
    expectExact(exchange, server.exchanges[0]);
    expect(exchange).toMatchObject({ transport, method: "POST", url: `${server.origin}/a?alt=sse` });
    expect(exchange.status).toBe(/.*HTTP\/1.1 (\d+)/s.exec(response)[1]);
    expect(owner.faults).toEqual([]);
  });

  test("gives the body de-chunked and still compressed", async () => {
    const server = await rawServer(({ send }) => send(RESPONSES["chunked gzip"]));
    const { exchange } = await capture(() => call(server.origin));
    expect(bodyOf(exchange.response)).toEqual(gzipSync(TEXT));
    expect(exchange.request.no_body).toBe("empty");
  });

  test("keeps a streamed upload with its framing", async () => {
    const server = await rawServer(({ send }) => send(ok("")));
    const parts = [randomBytes(70_000), randomBytes(3)];
    async function* body() {
      yield* parts;
    }
    const { exchange } = await capture(() => call(server.origin, { method: "PUT", body: body() }));
    expectExact(exchange, server.exchanges[0]);
    expect(bodyOf(exchange.request).equals(Buffer.concat(parts))).toBe(true);
  });

  test("a HEAD response has no body, whatever its length says", async () => {
    const server = await rawServer(({ send }) => send(head("200 OK", "Content-Length: 9")));
    expectExact((await capture(() => call(server.origin, { method: "HEAD" }))).exchange, server.exchanges[0]);
  });

  test("a body that the close ends is complete", async () => {
    const server = await rawServer(({ send, socket }) => {
      send(head("200 OK", "Connection: close"), TEXT);
      socket.end();
    });
    expectExact((await capture(() => call(server.origin))).exchange, server.exchanges[0]);
  });

  test("works on a socket that was opened outside the run, and leaves the calls around it alone", async () => {
    const server = await rawServer(({ send, path }) => send(ok(path)));
    await call(`${server.origin}/before`);
    await sleep(10);
    const owner = new TestOwner();
    await owner.run(() => call(`${server.origin}/inside`));
    await sleep(10);
    await call(`${server.origin}/after`);
    expect(new Set(server.exchanges.map(({ socket }) => socket)).size).toBe(1);
    expect(owner.live).toHaveLength(1);
    expectExact(owner.finalize()[0], server.exchanges[1]);
  });

  test("a 408 on the idle socket is not added to the finished exchange", async () => {
    const server = await rawServer(({ send }) => send(ok("hi")));
    const owner = new TestOwner();
    await owner.run(() => call(server.origin));
    await once(server.exchanges[0].socket.end(head("408 Request Timeout")), "close");
    expectExact(owner.finalize()[0], server.exchanges[0]);
  });

  test("a refused connection is an attempt", async () => {
    const origin = await closedOrigin();
    const { exchange, value } = await capture(() => call(`${origin}/x`).catch((error) => error));
    expect(value).toBeInstanceOf(Error);
    expect(exchange).toMatchObject({ state: "failed", url: `${origin}/x`, reason: "it ended with ECONNREFUSED" });
    expect(exchange.response).toBeUndefined();
    expect(exchange.request.inexact).toMatch(/sent/);
  });

  test.each(["destroy", "resetAndDestroy"])("a body cut short by %s is partial, and exact so far", async (stop) => {
    const server = await rawServer(async ({ send, socket }) => {
      send(chunkedHead(), chunk("whole"), "ff\r\nhalf");
      await sleep(30);
      socket[stop]();
    });
    const { exchange } = await capture(() => expect(call(server.origin)).rejects.toThrow());
    expect(wireText(exchange.response)).toBe(server.exchanges[0].sent);
    expect(exchange).toMatchObject({ state: "partial", status: "200", response: { body_exact: "false" } });
    expect(exchange.response.body.partial).toBe(exchange.reason);
    expect(exchange.request.body_exact).toBe("true");
  });

  test.each([
    ["framing", `${chunkedHead()}${chunk("fine")}not a size\r\n`],
    ["not HTTP", "SSH-2.0-server\r\n\r\n"],
  ])("a malformed response (%s) is never called complete", async (why, response) => {
    const server = await rawServer(({ send }) => send(response));
    const { exchange } = await capture(() => expect(call(server.origin)).rejects.toThrow());
    expect(exchange.state).toBe("partial");
    expect(exchange.response.inexact).toContain(why);
  });

  test("what the application does to its buffers afterwards changes nothing", async () => {
    const server = await rawServer(({ send }) => send(ok(TEXT)));
    const body = Buffer.from("as sent");
    const { exchange } = await capture(async () => {
      (await call(server.origin, { method: "POST", body })).fill(0);
      body.fill(0);
    });
    expectExact(exchange, server.exchanges[0]);
  });
});

test("FormData is kept as it was sent, boundary and all", async () => {
  const server = await rawServer(({ send }) => send(ok("")));
  const body = new FormData();
  body.set("file", new Blob([randomBytes(5000)]), "a.bin");
  const { exchange } = await capture(() => fetch(server.origin, { method: "POST", body }));
  expectExact(exchange, server.exchanges[0]);
  expect(exchange.request.body.mediaType).toBe("multipart/form-data");
});

test("each hop of a redirect is its own exchange, in order", async () => {
  const server = await rawServer(({ send, path }) =>
    send(path === "/old" ? head("307 Moved", "Location: /new", "Content-Length: 0") : ok("here")),
  );
  const { exchanges } = await capture(() => viaFetch(`${server.origin}/old`, { method: "POST", body: "again" }));
  expect(exchanges.map(({ status }) => status)).toEqual(["307", "200"]);
  for (const [i, exchange] of exchanges.entries()) expectExact(exchange, server.exchanges[i]);
});

test("a corrupt gzip body is complete and exact, and says how far it was searched", async () => {
  const corrupt = gzipSync(TEXT).fill(0xff, 10, 20);
  const server = await rawServer(({ send }) => send(ok(corrupt, "Content-Encoding: gzip")));
  const { exchange } = await capture(() => expect(viaFetch(server.origin)).rejects.toThrow());
  expectExact(exchange, server.exchanges[0]);
  expect(exchange.response.unsearched).toMatch(/corrupt/);
});

test("node:http over TLS is kept as plain text", async () => {
  const server = await rawServer(({ send }) => send(ok(randomBytes(100_000))), { tls: true });
  const { exchange } = await capture(() => viaNodeHttp(server.origin, { method: "POST", body: TEXT }));
  expectExact(exchange, server.exchanges[0]);
  expect(exchange.url).toBe(`${server.origin}/`);
});

test.each(TRANSPORTS)(
  "$transport: a host name, for which Node tries several addresses, changes nothing",
  async ({ call }) => {
    const server = await rawServer(({ send }) => send(ok(TEXT)));
    const { exchange } = await capture(() =>
      call(server.origin.replace("127.0.0.1", "localhost"), { method: "PUT", body: TEXT }),
    );
    expectExact(exchange, server.exchanges[0]);
  },
);

test("100 Continue comes first in the response's head", async () => {
  const server = await rawServer(
    async ({ send, socket }) => {
      send(head("100 Continue"));
      await once(socket, "data");
      send(ok("thanks"));
    },
    { atHead: true },
  );
  const { exchange } = await capture(async () => {
    const request = http.request(server.origin, {
      method: "PUT",
      headers: { expect: "100-continue", "content-length": 4 },
    });
    request.on("continue", () => request.end("body"));
    await buffer((await once(request, "response"))[0]);
  });
  expectExact(exchange, { received: `${server.exchanges[0].received}body`, sent: server.exchanges[0].sent });
});

test("bytes that reach the socket unseen lower the claim", async () => {
  const server = await rawServer(({ send }) => send(ok("")));
  const { exchange } = await capture(async () => {
    const request = http.get(server.origin);
    const [socket] = await once(request, "socket");
    Object.getPrototypeOf(socket).write.call(socket, "\r\n");
    await once(request, "response");
  });
  expect(exchange.request.inexact).toMatch(/counted other bytes/);
});
