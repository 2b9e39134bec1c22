// Many bytes are looked over in pieces. That must find what one look at the whole finds.
import { expect, test } from "vitest";
import { recognise, recogniseBytes } from "../../src/redact/recognise.js";
import { noise, privateKey, TOKENS } from "./samples.js";

const FIRST_PIECE_END = 1_000_000;
const LENGTH = 1_400_000;
const token = Object.values(TOKENS)[0]();

function placed(text: string, at: number) {
  const bytes = Buffer.alloc(LENGTH, "text ");
  bytes.write(text, at);
  return bytes;
}

test.each([
  ["a token", ` ${token} `],
  ["a private key", privateKey()],
  ["a percent-encoded password", encodeURIComponent(` postgres://app:${noise(20)}@db`)],
  ["the last of a long list", `{"apiKeys":[${" ".repeat(60_000)}"a1b2c3d4${noise(24)}"]}`],
  ["a value longer than the overlap", `{"password":"${"a1b2".repeat(90_000)}"}`],
])("%s is found at either end, and across the end of a piece", (_, text) => {
  for (const at of [0, FIRST_PIECE_END - (text.length >> 1), FIRST_PIECE_END - 5, LENGTH - text.length]) {
    const bytes = placed(text, at);
    const found = recogniseBytes(bytes);
    expect(found).not.toEqual([]);
    expect(found).toEqual(recognise(bytes.toString("latin1")));
  }
});

test("what looks like a secret only where a piece ends is not one", () => {
  const start = " AKIAQ7R2M4X9B3K6T1ZP";
  expect(recognise(start)).toHaveLength(1);
  expect(recogniseBytes(placed(`${start}LONGER `, FIRST_PIECE_END - start.length))).toEqual([]);
});
