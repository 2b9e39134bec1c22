import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, constants, createServer } from "node:http2";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { closedOrigin, listen } from "../support/raw-server.js";
import { expectOwnCalls } from "./crowd.js";
import { bodyOf, canary, capture, stars, storedText } from "./owner.js";

/** The session opens outside any run: for the first test, before there are any hooks. */
async function sessionTo(answer, settings = {}) {
  const server = createServer({ settings }).on("stream", (stream, headers) =>
    answer(
      stream.on("error", () => {}),
      headers,
    ),
  );
  const origin = await listen(server);
  const session = connect(origin).on("error", () => {});
  onTestFinished(() => session.destroy());
  await once(session, "remoteSettings");
  return { origin, session };
}

test("bodies are exact, and heads and trailers are decoded fields", async () => {
  const [upload, download] = [randomBytes(200_000), gzipSync(randomBytes(200_000))];
  const { origin, session } = await sessionTo(async (stream) => {
    await buffer(stream);
    stream.additionalHeaders({ ":status": 103 });
    stream.respond({ "content-encoding": "gzip", vary: ["a", "b"] }, { waitForTrailers: true, sendDate: false });
    stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0", "x-late": "gone" })).end(download);
  });
  const { exchange, exchanges, owner } = await capture(() => {
    const stream = session.request({ ":method": "POST", ":path": "/a?q=1", Accept: "*/*" });
    stream.write(upload.subarray(0, 9).toString("hex"), "hex");
    return buffer(stream.end(upload.subarray(9)));
  });
  expect([exchanges.length, owner.faults]).toEqual([1, []]);
  expect(exchange).toMatchObject({ transport: "node:http2", url: `${origin}/a?q=*`, status: "200", state: "complete" });
  expect([bodyOf(exchange.request).equals(upload), bodyOf(exchange.response).equals(download)]).toEqual([true, true]);
  expect(exchange.request.head).toMatch(/^(:.*\r\n){4}accept: \*\/\*\r\n\r\n$/);
  expect(exchange.response).toMatchObject({
    head: ":status: 103\r\n\r\n:status: 200\r\ncontent-encoding: gzip\r\nvary: a\r\nvary: b\r\n\r\n",
    head_form: "decoded-fields",
    trailers: "grpc-status: 0\r\nx-late: ****\r\n\r\n",
    trailer_cuts: [{ start: "24", end: "28", reason: "header:x-late" }],
    body_exact: "true",
  });
});

test("a key is cut from the fields and from a compressed echo", async () => {
  const key = canary();
  const { session } = await sessionTo((stream, headers) => {
    stream.respond({ "content-encoding": "gzip" });
    stream.end(gzipSync(headers["x-api-key"]));
  });
  const { exchange, exchanges } = await capture(() =>
    buffer(session.request({ "x-api-key": key, ":path": `/${key}` })),
  );
  expect(storedText(exchanges)).not.toContain(key);
  expect(String(bodyOf(exchange.response))).toBe(stars(key));
});

test.each([204, 200])("a %i with no body is complete, read or not", async (status) => {
  const { session } = await sessionTo((stream) => stream.respond({ ":status": status }, { endStream: true }));
  const { exchange } = await capture(() => void session.request());
  expect(exchange).toMatchObject({ state: "complete", request: { no_body: "empty" }, response: { no_body: "empty" } });
});

test.each([
  ["the server resets it", (_client, server) => server.destroy(new Error("reset"))],
  ["the server resets it without an error", (_client, server) => server.destroy()],
  ["the connection is lost", (_client, server) => server.session.destroy()],
  ["the client cancels it", (client) => client.close(constants.NGHTTP2_CANCEL)],
  ["the client destroys it", (client) => client.destroy()],
])("a stream is partial if %s", async (_name, stop) => {
  let serving: unknown;
  const { session } = await sessionTo((stream) => {
    serving = stream;
    stream.respond();
    stream.write("so far");
  });
  const { exchange } = await capture(async () => {
    const stream = session.request({ ":method": "POST" }).on("error", () => {});
    stream.write("going on");
    await once(stream, "data");
    stop(stream, serving);
  });
  expect(exchange).toMatchObject({
    state: "partial",
    request: { body_exact: "false" },
    response: { body_exact: "false" },
  });
  expect(String(bodyOf(exchange.response))).toBe("so far");
});

test("a refused connection is an attempt", async () => {
  const session = connect(await closedOrigin()).on("error", () => {});
  const { exchange } = await capture(() => once(session.request({ ":method": "POST" }).end("unsent"), "error"));
  expect(exchange).toMatchObject({ state: "failed", reason: expect.stringContaining("ECONNREFUSED") });
  expect(exchange.request.inexact).toMatch(/none of it was sent/);
});

test("streams that wait for the server's limit go to their own stages", async () => {
  const answer = (stream, headers) => {
    stream.respond();
    stream.end(headers[":path"]);
  };
  const { session } = await sessionTo(answer, { maxConcurrentStreams: 10 });
  await expectOwnCalls(150, (path) => buffer(session.request({ ":path": path })));
});
