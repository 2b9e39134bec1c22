// The examples in the comments of named.ts, so that they stay true.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { namedSecrets } from "../../src/redact/named.js";

const source = readFileSync(new URL("../../src/redact/named.ts", import.meta.url), "utf8");
const examples = (label: string) =>
  Array.from(source.matchAll(new RegExp(`\\* ${label}: (.+)`, "g")), ([, text]) => text);
const found = (text: string) => namedSecrets(text).map(({ start, end }) => text.slice(start, end));

test.each(examples("Matches"))("the value is found in %s", (text) => {
  expect(found(text)).toEqual([/hunter2|swordfish|q7Rk2Vx9Lm4Tz8Wb/.exec(text)?.[0]]);
});

test.each(examples("Not"))("nothing is found in %s", (text) => {
  expect(found(text)).toEqual([]);
});
