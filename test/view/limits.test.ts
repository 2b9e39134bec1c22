import { expect, test } from "vitest";
import { run, stage } from "../../src/entry/record.js";
import { limitSentences } from "../../src/view/model/limits.js";
import { openToShow } from "../../src/view/model/open.js";
import { summarizeRun } from "../../src/view/model/run.js";
import { tempDir } from "../support/project.js";

async function opened(stages: string[]) {
  const [first, extra] = [stage("first", () => 1), stage("extra", () => 2)];
  const { dir, closed } = await run({ dir: tempDir(), stages }, () => first() + extra());
  await closed;
  return openToShow(dir);
}

test("both views name a stage that has no record, and one that was not planned", async () => {
  const made = await opened(["first", "second"]);
  expect(await summarizeRun(made)).toMatchObject({ missing: [{ stage: "second" }], undeclaredStages: ["extra"] });
  expect(limitSentences(made)).toEqual([
    "The stage “second” was planned, but has no record.",
    "The stage “extra” has a record, but was not planned.",
  ]);
});

test("both views name a boundary that the last record does not repeat", async () => {
  const made = await opened(["first", "extra"]);
  const boundary = { kind: "network", name: "first", note: "a socket" };
  made.records[0]!.record.coverage.boundaries.push(boundary);
  expect((await summarizeRun(made)).boundaries).toEqual([boundary]);
  expect(limitSentences(made)).toEqual(["“first” reached something that is not recorded (network): a socket."]);
});
