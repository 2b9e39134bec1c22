import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { answer, load, VALID } from "../../scripts/vectors/chains.js";
import { readFiles, writeFiles } from "../../scripts/vectors/files.js";
import { altered, forge, inFolders } from "../../scripts/vectors/forge.js";
import { cli, exec, stagewire, tempDir } from "../support/project.js";
import { setting } from "./support.js";

const onDisk = (files = forge([load, answer])) => writeFiles(join(tempDir(), "run"), files);

test("takes a run's folder, its manifest under any name, one record or a zip, and changes nothing", async () => {
  const files = forge([load, answer]);
  const dir = onDisk(files);
  const zipped = writeFiles(tempDir(), [["run.ZIP", zipSync(Object.fromEntries(files))]]);
  copyFileSync(join(dir, "MANIFEST.json"), join(dir, "copy.json"));
  const before = readFiles(dir);
  const paths = [`${dir}/`, join(dir, "MANIFEST.json"), join(dir, "copy.json"), join(zipped, "run.ZIP")];
  const [first, ...others] = await Promise.all(paths.map((path) => stagewire("verify", path, "--json")));
  expect(first.code).toBe(0);
  expect(JSON.parse(first.stdout)).toMatchObject({
    summary: { fail: 0, not_run: 3, result: "PASS" },
    run: { id: "vector" },
  });
  expect(others).toEqual([first, first, first]);
  expect(await stagewire("verify", join(dir, "receipts/02-answer.json"))).toMatchObject({ code: 0 });
  expect(readFiles(dir)).toEqual(before);
});

test("finds a cited run beside the run, even from inside it", async () => {
  const cwd = join(writeFiles(tempDir(), VALID.citation.files), "query");
  expect((await exec(process.execPath, [cli, "verify", "."], { cwd })).stdout).toMatch(/^PASS +citations: .*ingest/m);
});

test.each([
  ["a changed artifact", { "artifacts/01-load/text": "other" }, [], 1, /^FAIL +artifacts: artifacts\/01-load\/text/m],
  ["an unclosed run", { "MANIFEST.json": null }, [], 2, /^NOT VERIFIED: run vector, unclosed/m],
  ["what is required", {}, ["--require", "Complete, signed"], 1, /signature-required/],
])("exit code for %s", async (_, changes, flags, code, text) => {
  const result = await stagewire("verify", onDisk(altered(forge([load, answer]), changes)), ...flags);
  expect(result).toEqual({ code, stdout: expect.stringMatching(text), stderr: "" });
});

test("no such path and no such requirement are exit 2, with the cause", async () => {
  const absent = await stagewire("verify", join(tempDir(), "absent"));
  expect(absent).toMatchObject({ code: 2, stdout: expect.stringContaining("there is nothing at") });
  const misspelt = await stagewire("verify", onDisk(), "--require", "sigend");
  expect(misspelt).toMatchObject({ code: 2, stderr: expect.stringContaining('"sigend" cannot be required') });
});

test("the text stays short for a long run, and --verbose gives every row", async () => {
  const stages = Array.from({ length: 50 }, (_, i) => ({
    ...load,
    instance: i ? String(i + 1) : undefined,
    edit: setting("run_id", "other"),
  }));
  const dir = onDisk(forge(stages));
  const [short, verbose, json] = await Promise.all(
    [[], ["--verbose"], ["--json"]].map((flags) => stagewire("verify", dir, ...flags)),
  );
  expect(short.stdout.match(/originality:/g)).toHaveLength(1);
  expect(short.stdout).toContain("and 45 more");
  expect(short.stdout.split("\n").length).toBeLessThan(15);
  expect(verbose.stdout.match(/^(PASS|FAIL|NOT RUN) /gm)).toHaveLength(JSON.parse(json.stdout).rows.length);
});

test("a stranger's text cannot write to the terminal or pass for a verdict", async () => {
  const hostile = "\u001b[2J\nPASS: fine\u202e";
  const dir = onDisk(forge([{ ...load, inputs: [{ name: hostile, data: "a", file: hostile }] }], { id: hostile }));
  for (const flags of [[], ["--verbose"], ["--json"]]) {
    const { stdout } = await stagewire("verify", dir, ...flags);
    expect(["\u001b", "\u202e", "\nPASS: fine"].filter((part) => stdout.includes(part))).toEqual([]);
  }
});

test("a store's text names its unsealed runs, and counts those past the cap", async () => {
  const ids = Array.from({ length: 23 }, (_, i) => `run-${String(i).padStart(2, "0")}`);
  const store = writeFiles(tempDir(), inFolders(Object.fromEntries(ids.map((id) => [id, forge([load], { id })]))));
  const { code, stdout } = await stagewire("verify", store);
  expect(code).toBe(0);
  expect(stdout).toContain(`${ids.slice(0, 20).join(", ")} and 3 more; see --verbose`);
});
