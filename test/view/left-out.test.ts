import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { writeFiles } from "../../scripts/vectors/files.js";
import { root, stagewire, tempDir } from "../support/project.js";

const vector = (path: string) => join(root, "vectors/0.3.0", path);

test.each([
  ["a cited run", "sourced.zip/cited/handbook", "split"],
  ["a pack without content", "period.zip/runs/query", "generate"],
])("show does not take what %s leaves out for damage", async (_, run, stage) => {
  const { code, stdout } = await stagewire("show", vector(run), stage);
  expect([code, stdout]).toEqual([0, expect.stringContaining("has only its digest")]);
});

test("content that a pack should hold is still missed", async () => {
  const pack = writeFiles(tempDir(), Object.entries(unzipSync(readFileSync(vector("sourced.zip")))));
  rmSync(join(pack, "runs/question/artifacts"), { recursive: true });
  const { code, stdout } = await stagewire("show", join(pack, "runs/question"), "retrieve");
  expect([code, stdout]).toEqual([1, expect.stringContaining("NOT EVIDENCE")]);
});

test("the dialogue of a pack without content calls nothing missing", async () => {
  const { code, stdout } = await stagewire("show", vector("period.zip"));
  expect([code, stdout]).toEqual([0, expect.stringContaining("which holds only records and proofs")]);
  expect(stdout).not.toContain("missing");
});

test("--raw has nothing to write from a pack without content, and finds no fault", async () => {
  const shown = await stagewire("show", vector("period.zip/runs/query"), "generate", "--raw");
  expect(shown).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("on purpose") });
});
