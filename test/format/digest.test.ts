import fc from "fast-check";
import { expect, test } from "vitest";
import { sha256 } from "../../scripts/vectors/forge.js";
import { digest, digestStream, isDigest, rawDigest } from "../../src/format/digest.js";
import * as browser from "../../src/util/sha256.browser.js";

const ABC = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

test("bytes are digested as they are, and any other value in canonical form", () => {
  expect(digest(Buffer.from("abc"))).toBe(ABC);
  expect(digest("abc")).toBe(sha256('"abc"'));
  expect(digest({ b: null, a: [] })).toBe(sha256('{"a":[],"b":null}'));
});

test("a stream, and the browser's hash, give the digest of the whole", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.uint8Array({ maxLength: 200 })), async (chunks) => {
      const whole = Buffer.concat(chunks);
      expect(await digestStream(ReadableStream.from(chunks))).toEqual({ digest: sha256(whole), bytes: whole.length });
      expect(`sha256:${browser.sha256Hex(whole)}`).toBe(sha256(whole));
    }),
    { seed: 5 },
  );
});

test("a digest has one spelling", () => {
  expect(Buffer.from(rawDigest(ABC)).toString("hex")).toBe(ABC.slice(7));
  const others = [ABC.slice(7), `${ABC}\n`, `${ABC}0`, ABC.slice(0, -1), ABC.replace("ba", "BA"), [ABC], null];
  expect(others.filter(isDigest)).toEqual([]);
});
