import { randomBytes } from "node:crypto";
import zlib from "node:zlib";
import { expect, test } from "vitest";
import { decodeContent } from "../../src/format/content-coding.browser.js";
import { decodeContent as decodeInNode } from "../../src/format/content-coding.js";
import { LIMITS } from "../../src/format/limits.js";

const body = Buffer.from(`the café is open, ${randomBytes(60_000).toString("hex")}`);

test.each([
  ["gzip", zlib.gzipSync(body)],
  ["X-Gzip", Buffer.concat([zlib.gzipSync(body.subarray(0, 9)), zlib.gzipSync(body.subarray(9))])],
  ["deflate", zlib.deflateSync(body)],
  ["deflate", zlib.deflateRawSync(body)],
  ["br", zlib.brotliCompressSync(body)],
  ["gzip, identity, br", zlib.brotliCompressSync(zlib.gzipSync(body))],
  [undefined, body],
])("decodes %s as Node does", (coding, coded) => {
  expect(body.equals(decodeContent(coded, coding))).toBe(true);
  expect(body.equals(decodeInNode(coded, coding))).toBe(true);
});

test("a gzip body that was cut short gives its start", () => {
  const start = decodeContent(zlib.gzipSync(body).subarray(0, 40_000), "gzip");
  expect(start.length).toBeGreaterThan(40_000);
  expect(body.subarray(0, start.length).equals(start)).toBe(true);
});

test("a Brotli body that was cut short gives what Node gives", () => {
  const cut = zlib.brotliCompressSync(body).subarray(0, 40_000);
  const start = decodeContent(cut, "br");
  expect(start.length).toBeGreaterThan(40_000);
  expect(Buffer.from(start).equals(decodeInNode(cut, "br"))).toBe(true);
});

test("a Brotli body of many slices is read whole", () => {
  const large = Buffer.concat([randomBytes(700_000), Buffer.alloc(900_000), body]);
  const coded = zlib.brotliCompressSync(large, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 2 } });
  expect(large.equals(decodeContent(coded, "br"))).toBe(true);
});

test("refuses Brotli's large windows, as Node does", () => {
  const { BROTLI_PARAM_LARGE_WINDOW, BROTLI_PARAM_LGWIN } = zlib.constants;
  const coded = zlib.brotliCompressSync("x", { params: { [BROTLI_PARAM_LARGE_WINDOW]: 1, [BROTLI_PARAM_LGWIN]: 25 } });
  for (const decode of [decodeContent, decodeInNode]) expect(() => decode(coded, "br")).toThrow();
});

test("refuses a corrupt body and an unknown coding", () => {
  expect(() => decodeContent(body, "gzip")).toThrow();
  expect(() => decodeContent(Buffer.alloc(64, 0xfd), "br")).toThrow();
  expect(() => decodeContent(body, "zstd")).toThrow(/cannot decode the content coding "zstd"/);
});

test("stops at the limit on a value's size", ({ onTestFinished }) => {
  const { valueBytes } = LIMITS;
  Object.assign(LIMITS, { valueBytes: 2 ** 20 });
  onTestFinished(() => void Object.assign(LIMITS, { valueBytes }));
  const zeros = Buffer.alloc(2 ** 21);
  expect(() => decodeContent(zlib.gzipSync(zeros), "gzip")).toThrow(/more than 1048576 bytes/);
  expect(() => decodeContent(zlib.brotliCompressSync(zeros), "br")).toThrow(/more than 1048576 bytes/);
});
