import { readFileSync, writeFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { diff } from "../../src/diff/index.js";
import { stage } from "../../src/entry/record.js";
import { record } from "../record/support.js";

const [draft, check] = ["draft", "check"].map((name) =>
  stage(name, (wait?: Promise<unknown>) => wait?.then(() => name) ?? name),
);

/** The result of a diff, and the same once the manifests have lost their marks. */
async function results(...programs: (() => unknown)[]) {
  const [a, b] = [(await record(programs[0])).dir, (await record(programs[1])).dir];
  const marked = (await diff(a, b)).summary.result;
  for (const file of [`${a}/MANIFEST.json`, `${b}/MANIFEST.json`])
    writeFileSync(file, readFileSync(file, "utf8").replace('"output":"last-result",', ""));
  return [marked, (await diff(a, b)).summary.result];
}

test("an edit of the manifest cannot make two outputs the same", async () => {
  expect(
    await results(
      () => draft(),
      () => `${draft()}!`,
    ),
  ).toEqual(["FAIL", "NOT-RUN"]);
  expect(
    await results(
      () => [draft(), check()][1],
      () => [check(), draft()][1],
    ),
  ).toEqual(["NOT-RUN", "NOT-RUN"]);
  const slower = (slow: number) => async () => {
    const waits = [0, 1].map((at) => (at === slow ? setImmediate() : Promise.resolve()));
    return (await Promise.all([draft(waits[0]), check(waits[1])]))[slow];
  };
  expect(await results(slower(0), slower(1))).toEqual(["FAIL", "NOT-RUN"]);
  const withoutOutput = (slow: number) => async () => void (await slower(slow)());
  expect(await results(withoutOutput(0), withoutOutput(1))).toEqual(["PASS", "PASS"]);
});
