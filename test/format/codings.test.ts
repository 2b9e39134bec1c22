import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { decodeContent } from "../../src/format/content-coding.js";

it("passes over codings that compress nothing, and refuses unknown ones", () => {
  expect(String(decodeContent(gzipSync("text"), "GZIP, aws-chunked, UTF-8"))).toBe("text");
  expect(() => decodeContent(Buffer.from("text"), "rot13")).toThrow(/rot13/);
});
