import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../../scripts/vectors/files.js";
import { historyProblems } from "../../scripts/vectors/history.js";
import { tempDir } from "../support/project.js";
import { sampleOf } from "../support/slow.js";

const first = { id: "first", path: "first", expect: { result: "PASS" } };
const second = { id: "second", path: "second" };
const withdrawn = { date: "2027-01-31", replacement: "second", reason: "its link was wrong" };
const index = (...vectors) => ({ "index.json": JSON.stringify({ vectors }) });

/** The problems after each change has been committed in turn. `null` removes a file. */
function problemsAfter(...changes) {
  const repository = tempDir();
  const who = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  const git = (...args) => execFileSync("git", [...who, ...args], { cwd: repository });
  git("init", "--quiet");
  for (const change of [{ ...index(first), "first/record": "a", "README.md": "" }, ...changes]) {
    for (const [path, text] of Object.entries(change)) {
      if (text === null) rmSync(join(repository, "vectors", path));
      else writeFiles(join(repository, "vectors"), [[path, text]]);
    }
    git("add", "--all");
    git("commit", "--quiet", "--message", "Change");
  }
  return historyProblems(repository);
}

test.each([
  ["a new vector", { ...index(first, second), "second/record": "{}", "README.md": "more" }],
  ["a withdrawal with its replacement", index({ ...first, withdrawn }, second)],
  ["an edit that was undone", { "first/record": "b" }, { "first/record": "a" }],
])("allows %s", (_, ...changes) => {
  expect(problemsAfter(...changes)).toEqual([]);
});

test.each(
  sampleOf(
    [
      ["first/record was edited", { "first/record": "b" }, { "README.md": "a later commit" }],
      ["first/record was removed", { "first/record": null }],
      ["first/extra was added to index.json first", { "first/extra": "" }],
      ["index.json first was edited", index({ ...first, expect: { result: "FAIL" } })],
      ["index.json first was removed", index(second)],
      ["index.json first was removed", { "index.json": null }],
      ["index.json first is no longer withdrawn", index({ ...first, withdrawn }, second), index(first, second)],
      ["is withdrawn without", index({ ...first, withdrawn })],
      ["is withdrawn without", index({ ...first, withdrawn: { ...withdrawn, date: "soon" } }, second)],
    ],
    3,
  ),
)("finds that %s", (problem, ...changes) => {
  expect(problemsAfter(...changes)).toEqual([expect.stringContaining(problem)]);
});
