import { linkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { writeReport } from "../../src/audit/write-report.js";
import { tempDir } from "../support/project.js";

test("too many runs are refused before any is opened", async () => {
  const [store, home] = [tempDir(), tempDir()];
  const paths = Array.from({ length: 10_001 }, (_, n) => `${store}/r${n}.tar.br`);
  writeFileSync(`${home}/damaged`, "no archive");
  for (const path of paths) linkSync(`${home}/damaged`, path);
  for (const given of [[store], paths]) {
    await expect(writeReport(given, { out: `${home}/page.html` })).rejects.toMatchObject({
      code: "report-too-large",
      message: expect.stringContaining("10001 runs"),
    });
  }
}, 60_000);
