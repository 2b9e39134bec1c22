import { rmSync } from "node:fs";
import { createServer } from "node:http";
import * as http2 from "node:http2";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { recordMiddleware } from "../../../src/entry/server.js";
import { listen } from "../../support/raw-server.js";
import { recording } from "./support.js";

function serve(options: object, handle: (request, response) => unknown, create: any = createServer) {
  const record = recordMiddleware(options);
  const next = (request, response) => (error) => (error ? response.end(error.code) : handle(request, response));
  return listen(create((request, response) => record(request, response, next(request, response))));
}

test.each([
  ["set", (response) => response.setHeader("Content-Type", "text/csv")],
  ["an object", (response) => response.setHeader("content-type", "x/y").writeHead(200, { "Content-Type": "text/csv" })],
  ["a list", (response) => response.writeHead(200, "Fine", ["Content-Type", "text/csv"])],
  ["pairs", (response) => response.writeHead(200, [["Content-Type", "text/csv"]])],
])("records headers that are %s, and chunks in any encoding", async (_, setHead) => {
  const { options, next } = recording();
  const origin = await serve(options, async (request, response) => {
    const body = await text(request.setEncoding("utf8"));
    setHead(response).write(Buffer.from(body).toString("hex"), "hex");
    response.end(new TextEncoder().encode("!"), () => {});
  });
  expect(await (await fetch(`${origin}/a?b=c`, { method: "PUT", body: "né" })).text()).toBe("né!");
  const run = await next();
  expect(await run.stage("request").args()).toMatchObject([{ method: "PUT", url: `${origin}/a?b=c` }]);
  expect(await run.stage("request").result()).toEqual({ status: 200, headers: { "content-type": "text/csv" } });
  expect([run.complete, await run.received(), await run.sent()]).toEqual([true, "né", "né!"]);
});

test("records no body where Node sends none", async () => {
  const { options, next } = recording();
  const origin = await serve(options, (_, response) => response.end("dropped"));
  await fetch(origin, { method: "HEAD" });
  expect(await (await next()).sent()).toBeUndefined();
});

test.each(["whole", ""])("records an HTTP/2 response once (%j)", async (body) => {
  const { options, next } = recording();
  const origin = await serve(options, (_, response) => response.end(body || undefined), http2.createServer);
  const client = http2.connect(origin);
  onTestFinished(() => client.destroy());
  expect(await text(client.request({ ":path": "/two" }))).toBe(body);
  const run = await next();
  expect(await run.stage("request").args()).toEqual([{ method: "GET", url: `${origin}/two`, headers: {} }]);
  expect([await run.stage("request").result(), await run.sent()]).toMatchObject([{ status: 200 }, body || undefined]);
});

test("under fail-closed, a response whose record cannot be written does not reach the client", async () => {
  const { options } = recording({ packed: false });
  const origin = await serve(options, (_, response) => {
    rmSync(options.dir, { recursive: true });
    response.end("unrecorded");
  });
  await expect(fetch(origin)).rejects.toThrow();
});

test("a run that cannot start goes to the error handler", async () => {
  const origin = await serve({ policy: "lenient" }, (_, response) => response.end("served"));
  expect(await (await fetch(origin)).text()).toBe("bad-argument");
});
