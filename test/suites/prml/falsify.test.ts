import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hashManifest } from "../../../src/entry/prml.js";
import { edit } from "../../manage/support.js";
import { CLAIM, DATA, saved } from "../../prml/support.js";
import { exec, stagewire, tempDir } from "../../support/project.js";

const falsify = (...args: string[]) => exec("falsify", args);
const ours = (...args: string[]) => stagewire("prml", ...args);

test.each([
  ["falsify", falsify],
  ["stagewire", ours],
])("both verify a lock by %s, with the same exit codes", async (_, locker) => {
  const [file, dataset] = [saved(CLAIM, "a.prml.yaml"), saved(DATA, "data.csv")];
  async function bothExit(code: number, ...flags: string[]) {
    const codes = [(await falsify("verify", file, ...flags)).code, (await ours("verify", file, ...flags)).code];
    expect(codes, flags.join(" ")).toEqual([code, code]);
  }
  await bothExit(11);
  expect((await locker("lock", file)).code).toBe(0);
  await bothExit(0);
  await bothExit(0, "--observed", "0.8", "--dataset", dataset);
  await bothExit(10, "--observed", "-0.5");
  await bothExit(2, "--observed", "high");
  await bothExit(11, "--observed", "high", "--dataset", file);
  await bothExit(3, "--expected-hash", "0".repeat(64));
  edit(file, (text) => text.replace("0.8", "0.7"));
  await bothExit(3, "--observed", "0.75");
  edit(file, (text) => text.replace("metric", "measure"));
  await bothExit(2);
});

const PIECES = [
  ..."-?:#,[]{}&*!|>'\"%@`~=< ._+eExob0159é中😀\u00a0",
  "yes",
  "Null",
  "2026-05-01",
  "T12:00:00",
  "inf",
  "<<",
];
// Leaves out the strings and keys of the test below.
const text = fc
  .array(fc.constantFrom(...PIECES), { maxLength: 5 })
  .map((pieces) => pieces.join(""))
  .filter((made) => !/^(---|\.\.\.)/.test(made));
const float = fc.double({ noNaN: true, noDefaultInfinity: true });
const number = fc.oneof(
  float.map((n) => n.toExponential()),
  fc.integer().map((n) => (n / 1000).toFixed(3)),
  fc.bigInt().map(String),
);

// As JSON text, so that each number keeps its spelling.
const { mapping } = fc.letrec<Record<"value" | "item" | "mapping", string>>((tie) => ({
  item: fc.oneof(
    { maxDepth: 3 },
    text.map((made) => JSON.stringify(made)),
    number,
    fc.constantFrom("null", "true", "false"),
    tie("mapping"),
  ),
  value: fc.oneof(
    tie("item"),
    fc.array(tie("item"), { maxLength: 3 }).map((items) => `[${items}]`),
  ),
  mapping: fc
    .uniqueArray(fc.tuple(text.filter(Boolean), tie("value")), { maxLength: 5, selector: ([key]) => key })
    .map((members) => `{${members.map(([key, value]) => `${JSON.stringify(key)}:${value}`)}}`),
}));

test("both give the same hash to generated manifests", async () => {
  const made = fc.sample(fc.tuple(fc.constantFrom(1, 2), number, fc.bigInt(0n, 2n ** 64n - 1n), mapping), {
    seed: 20,
    numRuns: 500,
  });
  const dir = tempDir();
  const files = made.map(([minor, threshold, seed, members], at) =>
    saved(
      `{"version":"prml/0.${minor}","claim_id":"019b6a2e-0000-7000-8000-000000000001","created_at":"2026-12-01T09:00:00Z",
      "metric":"m","comparator":"<","threshold":${threshold},"dataset":{"id":"d","hash":"${"ab".repeat(32)}"},
      "seed":${seed},"producer":{"id":"p"},"metric_args":${members}}`,
      `${at}.json`,
      dir,
    ),
  );
  const { stdout, stderr } = await exec("python", [join(import.meta.dirname, "hash_each.py"), ...files]);
  const theirs = stdout.trim().split("\n");
  expect([stderr, theirs.length]).toEqual(["", files.length]);
  for (const [at, file] of files.entries()) expect(await hashManifest(file), String(made[at])).toBe(theirs[at]);
});

// The differences that `stagewire prml --help` lists.
test.each([
  ["notes: ...more", "differ"],
  ["metric_args: {'': 1}", "differ"],
  [`metric_args: {${"k".repeat(130)}: 1}`, "differ"],
  ["metric_args: {rate: 1e-7}", "differ"],
  ["code: {commit: abc}", "only we accept"],
  ["metric_args: {k: 010}", "only falsify accepts"],
  ["metric_args: {day: 2026-05-01}", "only falsify accepts"],
  ["metric_args: {a: &x 1, b: *x}", "only falsify accepts"],
  ["metric_args: {k: [[1]]}", "only falsify accepts"],
  ["metric_args: {k: .inf}", "only falsify accepts"],
])("on %s, where falsify departs from the specification: %s", async (line, expected) => {
  const file = saved(`${CLAIM}${line}\n`);
  const [theirs, our] = [await falsify("hash", file), await ours("hash", file)];
  const found = {
    "0 0": theirs.stdout === our.stdout ? "agree" : "differ",
    "2 0": "only we accept",
    "0 2": "only falsify accepts",
  };
  expect(found[`${theirs.code} ${our.code}`]).toBe(expected);
});
