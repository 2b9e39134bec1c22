import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { changesBetween, MAX_CHANGES } from "../../src/diff/changes.js";
import { bodyPattern, matchesPattern } from "../../src/replay/network/pattern.js";
import { slowTest } from "../support/slow.js";

test("there is a change exactly when two values differ", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(0, -0, Number.NaN, null, undefined, "", "\n", "a\n", "a\nb", "{}", "{ }", "[1]"),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom("name", "x"), tie("value"), { noNullPrototype: true }),
    ),
  }));
  const property = fc.property(value, value, (a, b) => {
    expect(changesBetween("v", a, b).length === 0).toBe(isDeepStrictEqual(a, b));
    expect(changesBetween("v", a, structuredClone(a))).toEqual([]);
  });
  fc.assert(property, { seed: 6, numRuns: 3000 });
});

test("an inserted item does not shift the rest", () => {
  expect(changesBetween("v", [1, 2, 3], [0, 1, 2, 3])).toEqual([
    { path: "v.length", before: "3", after: "4" },
    { path: "v[0]", after: "0" },
  ]);
});

test("a long line is shown around its change", () => {
  const [{ before, after }] = changesBetween(
    "v",
    `${"x".repeat(1e6)} five ${"y".repeat(1e6)}`,
    `${"x".repeat(1e6)} nine ${"y".repeat(1e6)}`,
  );
  expect([before, after]).toEqual([
    expect.stringMatching(/^…"x{29} five y+"…$/),
    expect.stringMatching(/^…"x{29} nine y+"…$/),
  ]);
});

slowTest("huge values with nothing in common give a small report", () => {
  const numbers = (from) => Array.from({ length: 200_000 }, (_, i) => from + i);
  expect(changesBetween("v", numbers(0), numbers(0.5))).toHaveLength(MAX_CHANGES + 1);
  expect(JSON.stringify(changesBetween("v", numbers(0).join("\n"), numbers(0.5).join("\n"))).length).toBeLessThan(1000);
});

test.each([
  ['{"key":"k","n":1}', true],
  ['{"key":"a-much-longer-key","n":1}', true],
  ['{"key":"a b ","n":1}', true],
  ['{"key":"k","n":2}', false],
  ['{"key":"k","extra":"x","n":1}', false],
])("a cut stands for one key and no more: %s", (live, expected) => {
  const pattern = bodyPattern(Buffer.from('{"key":"****","n":1}'), "", [{ start: "8", end: "12", reason: "secret" }]);
  expect(matchesPattern(pattern, live)).toBe(expected);
});

test("stars that are not a declared cut match only stars", () => {
  expect(matchesPattern(bodyPattern(Buffer.from("**bold**"), ""), "xxboldxx")).toBe(false);
});
