// Runs that other people's software wrote, with the results that their publishers expect.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { corpus, skipWithoutCorpus, stagewire } from "../../support/project.js";
import { codes } from "../../verify/support.js";

beforeEach(skipWithoutCorpus);

async function verified(path, ...flags) {
  const { code, stdout } = await stagewire("verify", join(corpus, path), "--json", ...flags);
  return { exit: code, ...JSON.parse(stdout) };
}

test("the preview's sample passes, with originality and artifacts not run", async () => {
  const report = await verified("preview/MANIFEST.json");
  expect(report.exit).toBe(0);
  expect(codes(report, "NOT-RUN")).toEqual(["artifact-not-kept", "unanchored", "unsigned"]);
  expect(report.rows.filter((row) => row.name === "originality")).toHaveLength(4);
  expect((await verified("preview", "--require", "artifacts")).exit).toBe(1);
});

test("onetrace's quickstart passes, with both artifacts checked", async () => {
  const report = await verified("onetrace/quickstart-0.2", "--require", "artifacts,complete");
  expect(report.exit).toBe(0);
  expect(report.rows.find((row) => row.name === "artifacts").detail).toMatch(/^2 files/);
});

test("a fan-in of three refusals passes, with its edges checked", async () => {
  const report = await verified("onetrace/dag-refused-0.1");
  expect(report.exit).toBe(0);
  expect(report.rows.find((row) => row.name === "edges").detail).toMatch(/^2 edges/);
});

const REASONS = {
  "R01-json-number": "json-number",
  "R02-null-instrument": "instrument-unpinned",
  "R03-timestamp-no-zone": "time-without-zone",
  "R04-missing-constants": "missing-constants",
  "R05-untrusted-class": "bad-trust-class",
  "R06-error-without-body": "outcome-unexplained",
  "R07-coverage-lie": "false-completeness",
  "R08-anchor-absent": "anchor-undeclared",
  "R09-self-digest": "self-digest",
  "R10-not-canonical": "not-canonical",
};

test("each published rejection vector has its reason here", () => {
  const { vectors } = JSON.parse(readFileSync(join(corpus, "preview/rejection/INDEX.json"), "utf8"));
  expect(vectors.map(({ file }) => file)).toEqual(Object.keys(REASONS).map((name) => `rejection/${name}.json`));
});

test.each(Object.entries(REASONS))("%s is refused as %s, and for nothing else", async (name, code) => {
  const report = await verified(`preview/rejection/${name}.json`);
  expect(report.exit).toBe(1);
  expect(report.rows.filter((row) => row.result === "FAIL")).toMatchObject([{ code }]);
});
