import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { historyProblems } from "../../../scripts/vectors/history.js";
import { root } from "../../support/project.js";

test("no vector has been changed or removed since it was first committed", () => {
  const shallow = execFileSync("git", ["rev-parse", "--is-shallow-repository"], { cwd: root, encoding: "utf8" });
  expect(shallow.trim(), "the check needs all of the history: git fetch --unshallow").toBe("false");
  expect(historyProblems(root)).toEqual([]);
});
