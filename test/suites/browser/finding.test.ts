import { createServer } from "node:http";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { current, stage } from "../../../src/entry/record.js";
import { erase } from "../../../src/entry/store.js";
import { tempDir } from "../../support/project.js";
import { listen } from "../../support/raw-server.js";
import { downloaded, open, picture, reportOf, shows, tamper, verdictOf, violations } from "./page.js";
import { agentRun, helpDesk, record } from "./runs.js";

const listed = (page: Page, ...ids: string[]) =>
  expect.poll(() => page.locator(".runs .byline code").allTextContents(), { timeout: 60_000 }).toEqual(ids);
const isFocusInView = (page: Page) =>
  page.evaluate(() => {
    const { top, bottom } = document.activeElement!.getBoundingClientRect();
    return top > -1 && bottom < innerHeight + 1;
  });

test("Next and Previous follow the list, with its order and its search", async () => {
  const report = await reportOf((await helpDesk(5)).store);
  tamper(report, /^run-3\/artifacts\/02-answer/, () => "It is free.");
  const page = await open(report);
  await page.getByLabel("Search").fill("user: ada");
  await listed(page, "run-3", "run-1", "run-5");
  await page.locator(".runs a").first().click();
  for (const id of ["run-3", "run-1"]) {
    await shows(page, ".heading code", id);
    await page.getByRole("link", { name: "Next" }).click();
  }
  await shows(page, ".heading code", "run-5");
  expect(await page.locator("nav a").allInnerTexts()).toEqual(["← All runs", "Previous"]);
});

test("Tab goes on into the new rows of a long list, and Back returns to the same row", async () => {
  const page = await open(await reportOf((await helpDesk(56)).store));
  await verdictOf(page);
  await page.getByRole("button", { name: "Show more" }).press("Enter");
  await shows(page, ".runs > li:nth-child(51)", "What does");
  await page.keyboard.press("Tab");
  const row = ".runs > li:nth-child(51) a:focus";
  await shows(page, row, "What does");
  await page.keyboard.press("Enter");
  await shows(page, ".exchange", "It costs");
  await page.goBack();
  await shows(page, row, "What does");
  await shows(page, ".runs > li:last-child", "It costs");
  await expect.poll(() => isFocusInView(page), { timeout: 20_000 }).toBe(true);
});

test("a link to a stage stays on it while the rest of the page loads", async () => {
  const page = await open(await reportOf(await agentRun(8)));
  await page.evaluate(() => location.assign("#stage=think%232"));
  await page.reload();
  await verdictOf(page);
  await shows(page, "main", /Parcel 8.*What went in/);
  await shows(page, ":focus", "think#2");
  await expect.poll(() => isFocusInView(page), { timeout: 20_000 }).toBe(true);
});

test("search finds what is on screen, shows where, and names the runs that it could not search", async () => {
  const { store } = await helpDesk(3);
  const think = stage("ponder", () => "Hm.", { instrument: { id: "tiny-model", version: "1.0.0" } });
  await record(() => think(), { dir: store, id: "01QZXW5K7N" });
  await erase(store, { ids: ["run-1"], reason: "on request" });
  const report = await reportOf(store);
  tamper(report, /^run-2\/artifacts\/02-answer/, () => "It is free.");
  const page = await open(report);
  await verdictOf(page);
  for (const [text, id, hit] of [
    ["TINY-model", "01QZXW5K7N", "the name of a stage.*: tiny-model"],
    ["ponder", "01QZXW5K7N", "the name of a stage.*: ponder"],
    ["01qzxw5k", "01QZXW5K7N", "its id"],
    ["user=ben", "run-2", "a tag"],
    ["is free", "run-2", "the altered “result” of the stage “answer”: It is free."],
    ["shelf 3", "run-3", "“result” of the stage “look-up”: Shelf 3b"],
  ] as const) {
    await page.getByLabel("Search").fill(text);
    await shows(page, ".hit", new RegExp(`^Found in ${hit}`));
    await listed(page, id);
    expect((await page.locator(".hit mark").innerText()).toLowerCase()).toBe(text.toLowerCase());
  }
  await shows(page, ".unsearched", /run-2: result of answer cannot be read.*run-1: it was erased/);
  expect(await violations(page)).toEqual([]);
  await picture(page, "search");
  await page.locator(".hit a").click();
  await shows(page, ".stage", "Shelf 3b");
  await page.goBack();
  await page.getByLabel("Search").fill("qzx");
  await shows(page, ".count", "Showing 0 of 4");
});

test("the list marks a swallowed HTTP error and a reply that was cut off", async () => {
  const reply = { choices: [{ finish_reason: "length", message: { role: "assistant", content: "It op" } }] };
  const url = await listen(
    createServer(({ url }, response) =>
      response.writeHead(url === "/down" ? 503 : 200).end(JSON.stringify(url === "/down" ? {} : reply)),
    ),
  );
  const body = JSON.stringify({ model: "small-1", messages: [{ role: "user", content: "When?" }] });
  const ask = stage("ask", async (path: string) => (await fetch(url + path, { method: "POST", body })).text());
  const dir = join(tempDir(), "runs");
  const runs = [
    await record(() => ask("/down"), { dir, id: "a" }),
    await record(() => ask("/v1/chat/completions"), { dir, id: "b" }),
  ];
  const page = await open(await reportOf(...runs));
  await shows(page, ".runs .status", /^Intact Got an HTTP error Intact Reply cut off$/);
});

test("a text that is too long to show says so, and can be saved whole", async () => {
  const parent = `Start. ${"word ".repeat(40_000)}End.`;
  const check = stage("answer", (parent: string) => {
    current().claims([{ text: "It starts.", result: "supported", parent, start: 0, end: 6 }]);
    return parent;
  });
  const page = await open(await reportOf(await record(() => check(parent))));
  await page.locator(".claims").getByRole("button", { name: "Show more of the text" }).click();
  await shows(page, ".claims .shortened", "too long to show in full");
  expect(await downloaded(page, "Save the whole text")).toBe(parent);
  await page.getByRole("button", { name: "Show more of the 200,011 characters" }).first().click();
  await shows(page, ".exchange .shortened", "too long to show in full");
});
