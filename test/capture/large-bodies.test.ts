import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { digestBytes } from "../../src/format/digest.js";
import { LIMITS } from "../../src/format/limits.js";
import { Secrets } from "../../src/redact/secrets.js";
import { OVERLAP_BYTES, WINDOW_BYTES } from "../../src/redact/windows.js";
import { ok, rawServer } from "../support/raw-server.js";
import { slowTest } from "../support/slow.js";
import { viaNodeHttp } from "./clients.js";
import { bodyOf, canary, capture, stars } from "./owner.js";

const NOISE = createHash("shake128", { outputLength: 2.5 * WINDOW_BYTES })
  .update("seed")
  .digest();

/** Bytes that will not compress, with `text` at each offset. */
function bodyWith(text: string, offsets: number[], base = NOISE) {
  const body = Buffer.from(base);
  for (const offset of offsets) body.write(text, offset);
  return body;
}

async function download(response: string, { before = () => {}, after = () => {}, owner = {} } = {}) {
  const server = await rawServer(({ send }) => send(response));
  before();
  return capture(() => viaNodeHttp(server.origin).finally(after), owner);
}

function expectSpooled(message, bytes: Buffer) {
  expect(message.body).toMatchObject({ length: bytes.length, digest: digestBytes(bytes) });
  expect(bodyOf(message).equals(bytes)).toBe(true);
}

test.each([
  ["plain", []],
  ["compressed", ["Content-Encoding: gzip"]],
])("a large %s body goes to a spool as it came", async (_name, fields) => {
  const body = gzipSync(bodyWith("", []), { level: 1 });
  const { exchange } = await download(ok(body, ...fields));
  expectSpooled(exchange.response, body);
  expect(exchange.response.body_exact).toBe("true");
});

test("a key across any seam of the windows never reaches the spool or the digest", async () => {
  const key = canary();
  const offsets = [0, WINDOW_BYTES - OVERLAP_BYTES - 9, WINDOW_BYTES - 9, 2.5 * WINDOW_BYTES - key.length];
  const body = bodyWith(key, offsets);
  const { exchange, owner } = await download(ok(body), { before: () => new Secrets([key]) });
  expectSpooled(exchange.response, bodyWith(stars(key), offsets, body));
  expect(exchange.response.body.cuts.map(({ start }) => Number(start))).toEqual(offsets);
  expect(owner.spools).toHaveLength(1);
});

slowTest.each([
  ["plain", (body) => ok(body)],
  ["compressed", (body) => ok(gzipSync(body, { level: 1 }), "Content-Encoding: gzip")],
])("a key learned after a %s body was spooled is cut, and that spool discarded", async (_name, respond) => {
  const key = canary();
  const body = bodyWith(key, [100]);
  const { exchange, owner } = await download(respond(body), { after: () => new Secrets([key]) });
  expectSpooled(exchange.response, bodyWith(stars(key), [100], body));
  expect(owner.spools.map(({ discarded }) => discarded)).toEqual([true, false]);
});

slowTest("a key late in a large compressed body has the whole body stored decoded", async () => {
  const key = canary();
  const offsets = [2.2 * WINDOW_BYTES].map(Math.floor);
  const body = bodyWith(key, offsets);
  const response = ok(gzipSync(body, { level: 1 }), "Content-Encoding: gzip");
  const { exchange, owner } = await download(response, { before: () => new Secrets([key]) });
  expectSpooled(exchange.response, bodyWith(stars(key), offsets, body));
  expect(exchange.response.decoded).toBe("true");
  expect(owner.spools.some(({ bytes }) => bytes.includes(key))).toBe(false);
});

test("a spool that fails costs the body, and not the call", async () => {
  const body = bodyWith("", []);
  const openSpool = () => {
    throw Object.assign(new Error("full"), { code: "ENOSPC" });
  };
  const { exchange, owner, value } = await download(ok(body), { owner: { openSpool } });
  expect(value.equals(body)).toBe(true);
  expect(exchange.response).toMatchObject({ no_body: "not-recorded", body_exact: "false" });
  expect(owner.faults).toEqual(["the body of a response was not kept (ENOSPC)"]);
});

test("past the limit on a body, the start is kept and called partial", async ({ onTestFinished }) => {
  const { bodyBytes } = LIMITS;
  onTestFinished(() => void Object.assign(LIMITS, { bodyBytes }));
  Object.assign(LIMITS, { bodyBytes: 5 });
  const { exchange } = await download(ok("0123456789"));
  expect(String(bodyOf(exchange.response))).toBe("01234");
  expect(exchange.response).toMatchObject({
    body_exact: "false",
    body: { partial: expect.stringContaining("first 5") },
  });
});
