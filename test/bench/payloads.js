// Each payload ends in a mark of its own. So none is stored for free as a repeat, and a contender that dropped or
// shortened one is caught.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";

/** Made up, and known to the recorder, so that it has a secret to search for. */
export const API_KEY = "sk-bench-0123456789abcdefghijklmnopqrstuvwxyz";

const WORDS = "the a refund of order is sent within days and each customer may ask for store credit if goods".split(
  " ",
);
const NOISE = createHash("shake256", { outputLength: 2 ** 16 }).digest();
const PROSE = Array.from(NOISE, (byte) => WORDS[byte % WORDS.length]).join(" ");

export const markOf = (kind, number) => `mark-${kind}-${String(number).padStart(9, "0")}`;

export function payload(length, kind, number) {
  const mark = markOf(kind, number);
  const start = (number * 7919) % (PROSE.length - length);
  // Through bytes, so that no contender pays for flattening a string.
  return Buffer.from(PROSE.slice(start, start + length - mark.length) + mark).toString();
}

export const marksIn = (text) => text.match(/mark-[a-z]+-\d{9}/g) ?? [];

function filesUnder(dir) {
  const entries = readdirSync(dir, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
}

export const textUnder = (dir) =>
  filesUnder(dir)
    .map((file) =>
      (file.endsWith(".br") ? brotliDecompressSync(readFileSync(file)) : readFileSync(file)).toString("latin1"),
    )
    .join("\n");

export function assertKept(name, kept, given) {
  const found = new Set(kept);
  const lost = given.filter((mark) => !found.has(mark));
  assert.ok(given.length > 0, `${name} was given nothing`);
  assert.equal(lost.length, 0, `${name} lost ${lost.length} of ${given.length} payloads, such as ${lost[0]}`);
}
