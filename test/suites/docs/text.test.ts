import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../support/project.js";
import { blocksOf, brokenLinks, PAGES } from "./pages.js";

test.for(PAGES)("%s: each link resolves, and each block is of a kind that is checked or is output", (page) => {
  expect.soft(brokenLinks(page)).toEqual([]);
  for (const { language, code, place } of blocksOf(page)) {
    expect.soft(["ts", "js", "sh", "json", "sql", "text"], place).toContain(language);
    if (language === "json") expect.soft(() => JSON.parse(code), place).not.toThrow();
  }
});

test("each link of the installed package's pages resolves inside the package", () => {
  const installed = join(process.env.CONSUMER!, "node_modules/stagewire");
  const shipped = PAGES.filter((page) => existsSync(join(installed, page)));
  expect(shipped).toEqual(expect.arrayContaining(["README.md", "CHANGELOG.md", "docs/formats.md"]));
  for (const page of shipped) expect.soft(brokenLinks(page, installed), page).toEqual([]);
});

test("a link to a missing file or heading is caught", () => {
  const page = join(tempDir(), "page.md");
  writeFileSync(
    page,
    "# The `run()` call\n\n[a](#the-run-call) [b](page.md#gone)\n\n| c |\n| - |\n| ![d](gone.png) |\n",
  );
  expect(brokenLinks(page)).toEqual(["page.md#gone", "gone.png"]);
});
