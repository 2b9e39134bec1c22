import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { canonical } from "../../scripts/vectors/forge.js";
import { canonicalize, canonicalText } from "../../src/format/canonical.js";
import { LIMITS } from "../../src/format/limits.js";
import { compareCodePoints } from "../../src/util/index.js";
import { json, text } from "./arbitraries.js";

// The suite `onetrace` holds the same values to the specification's Python.
test("equals a serialiser that sorts keys by their UTF-8", () => {
  fc.assert(
    fc.property(json, (value) => void expect(canonicalText(value)).toBe(canonical(value))),
    { seed: 1, numRuns: 1000 },
  );
});

test("code point order is the order of UTF-8", () => {
  fc.assert(
    fc.property(
      text,
      text,
      (a, b) => Math.sign(compareCodePoints(a, b)) === Buffer.compare(Buffer.from(a), Buffer.from(b)),
    ),
    { seed: 2, numRuns: 5000 },
  );
});

const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));
const cycle = {};
Object.assign(cycle, { cycle });

test.each([
  ["a number", { a: [1] }, "json-number"],
  ["-0", -0, "json-number"],
  ["NaN", Number.NaN, "json-number"],
  ["a bigint", 1n, "json-number"],
  ["a lone surrogate", "\ud800", "lone-surrogate"],
  ["a lone surrogate in a key", { "\udc00": null }, "lone-surrogate"],
  ["undefined", { a: undefined }, "not-json"],
  ["a hole", new Array(1), "not-json"],
  ["a Date", new Date(0), "not-json"],
  ["a Map", new Map(), "not-json"],
  ["a function", [() => {}], "not-json"],
  ["a cycle", cycle, "too-deep"],
  ["one level too many", nested(LIMITS.jsonDepth + 1), "too-deep"],
])("refuses %s", (_, value, code) => {
  expect(() => canonicalize(value)).toThrow(expect.objectContaining({ code }));
});

test("a refusal says where the value is", () => {
  expect(() => canonicalize({ hits: [{ score: 0.5 }] })).toThrow(/"hits\.0\.score".*"0\.5"/);
});

test("takes the deepest nesting allowed, and another realm's objects", () => {
  expect(canonicalize(nested(LIMITS.jsonDepth))).toHaveLength(2 * LIMITS.jsonDepth);
  expect(canonicalText(runInNewContext('({ b: [], a: "" })'))).toBe('{"a":"","b":[]}');
});
