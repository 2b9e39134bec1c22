// `stagewire ui` in Chromium.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { current, stage } from "../../../src/entry/record.js";
import { closedRun, ingest, LEGAL, REFUNDS, retrieve, server } from "../../lineage/support.js";
import { exec, root, stagewire, tempDir } from "../../support/project.js";
import { viewer } from "../../support/viewer.js";
import { open, picture, shows, verdictOf, violations } from "./page.js";

const MARKUP = '<img src=x onerror="alert(1)">';

async function store() {
  const dir = tempDir();
  await ingest(dir, { "refunds.md": `${REFUNDS}\n\n${LEGAL}` }, { id: "ingest" });
  async function turn(id: string, input: string, model: string, content: string) {
    const usage = { prompt_tokens: 900, completion_tokens: 40 };
    const post = await server({ model, usage, choices: [{ message: { role: "assistant", content } }] });
    const generate = stage("generate", async (context: string) => {
      const messages = [
        { role: "system", content: context },
        { role: "user", content: input },
      ];
      return (await post("/v1/chat/completions", { model: "gpt-4o", messages })).choices[0].message.content;
    });
    await closedRun(dir, () => generate(String(retrieve([REFUNDS]))), { id, input, tags: { chat: "c-7" } });
  }
  await turn("first", "How long does a refund take?", "gpt-4o-2024-08-06", "Two weeks.");
  await turn("second", `And ${MARKUP}?`, "gpt-4o-2024-11-20", `Still ${MARKUP}.`);
  await stagewire("seal", dir);
  return dir;
}

/** Presses Tab until the focus is on this text, and then the key. */
async function tabTo(page: Page, text: string, key = "Enter") {
  const focused = () =>
    page.evaluate(() => {
      const element = (globalThis as any).document.activeElement;
      return element.matches("a, button, input, summary") ? (element.closest("label") ?? element).textContent : "";
    });
  for (let presses = 0; !(await focused()).includes(text); presses++) {
    expect(presses, `Tab never reaches ${text}`).toBeLessThan(80);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press(key);
}

test.each([
  ["wide", { colorScheme: "light" }],
  ["phone", { colorScheme: "dark", viewport: { width: 375, height: 740 } }],
] as const)("every screen is reached by keyboard and fits: %s", async (name, options) => {
  const page = await open((await viewer([await store()])).address, options);
  async function looksRight(screen: string) {
    await picture(page, `viewer-${name}-${screen}`);
    expect(await violations(page)).toEqual([]);
    expect(await page.evaluate("document.documentElement.scrollWidth <= innerWidth")).toBe(true);
    expect(await page.locator("img").count()).toBe(0);
  }
  await shows(page, ".runs", /Still <img.*Two weeks.*ingest/);
  await looksRight("list");

  await tabTo(page, "chat: c-7");
  await shows(page, ".in-order", /How long.*Two weeks.*And <img.*Still <img/);
  await looksRight("conversation");

  await tabTo(page, "How long");
  expect((await verdictOf(page))[0]).toBe("PASS");
  await page.reload();
  await shows(page, ".related", /refunds\.md.*Cited by No run was found/);
  await shows(page, ".documents", "refunds.md");
  await looksRight("run");

  await tabTo(page, "refunds.md");
  await shows(page, "main", /The document.*Refunds take 14 days.*Answers that used it.*Still.*Two weeks/);
  await looksRight("document");

  await tabTo(page, "Compare second", "Space");
  await tabTo(page, "Compare first", "Space");
  await tabTo(page, "Compare the two");
  await shows(page, "main", /first difference found is at.*A second.*Still.*B first.*Two weeks.*First difference/);
  await looksRight("compare");

  await tabTo(page, "Charts");
  await shows(page, "main", /Requests Peak.*Tokens Peak.*generate model gpt-4o-2024-08-06 → gpt-4o-2024-11-20/);
  expect(await page.locator(".charts .change").count()).toBe(6);
  await looksRight("charts");
});

test("an empty store's program works, and the list follows it, a page at a time", async () => {
  const dir = tempDir();
  const page = await open((await viewer([dir])).address);
  await shows(page, "h1", "No runs yet");
  await picture(page, "viewer-empty");
  const program = await page.locator("pre").innerText();
  expect(await exec(process.execPath, ["--input-type=module", "-e", program], { cwd: root })).toMatchObject({
    code: 0,
  });
  await shows(page, ".runs", "You asked: Hello?");

  const echo = stage("echo", (text: string) => text);
  for (let at = 0; at < 26; at++) await closedRun(dir, echo, { input: `number ${at}.`, packed: true });
  await shows(page, ".runs", "number 25.");
  expect(await page.locator(".runs > li").count()).toBe(25);
  await page.getByRole("link", { name: "Next page" }).click();
  await shows(page, ".runs", /number 0\..*Hello/);
  expect(await page.locator(".runs > li").count()).toBe(2);

  await page.locator("[name=grep]").first().fill("number 7.");
  await page.keyboard.press("Enter");
  await page.waitForURL(/&grep=number\+7\.$/);
  await shows(page, ".runs", "number 7.");
  expect(await page.locator(".runs > li").count()).toBe(1);
});

test("a damaged run is marked in the list and fails its check, and a cited run names who cites it", async () => {
  const dir = await store();
  const answer = stage("answer", (question: string) => question);
  let ticket: any;
  await closedRun(
    dir,
    stage("enqueue", () => {
      ticket = current().ticket();
    }),
    { id: "cited" },
  );
  await closedRun(dir, answer, { id: "citing", input: "two", ticket });
  const record = join(dir, "first", JSON.parse(readFileSync(join(dir, "first/MANIFEST.json"), "utf8")).chain[0].file);
  writeFileSync(record, readFileSync(record, "utf8").replace("retrieve", "retrieva"));
  rmSync(join(dir, "second"), { recursive: true });
  const { address } = await viewer([dir]);
  const page = await open(address);
  await shows(page, ".runs > li:has(a[href='#run=first'])", "Damaged");
  await shows(page, ".runs > li:has(a[href='#run=second'])", "Deleted");
  await picture(page, "viewer-damaged");
  await page.locator(".runs a[href='#run=first']").click();
  expect((await verdictOf(page))[0]).toBe("FAIL");
  await page.goto(`${address}#run=cited`);
  await shows(page, ".related", "Cited by citing (job)");
});

test("a run that was swapped after it was sealed is never green", async () => {
  const dir = await store();
  rmSync(join(dir, "first"), { recursive: true });
  await closedRun(
    dir,
    stage("answer", (question: string) => question),
    { id: "first", input: "Swapped" },
  );
  const page = await open((await viewer([dir])).address);
  await shows(page, ".runs > li:has(a[href='#run=first'])", /not the one that the ledger seals.*Damaged/);
  await page.locator(".runs a[href='#run=first']").click();
  expect((await verdictOf(page))[0]).toBe("FAIL");
  await picture(page, "viewer-swapped");
});

test("an opened run marks a source that was stale, and only then", async () => {
  const dir = tempDir();
  await ingest(dir, { "refunds.md": `${REFUNDS}\n\n${LEGAL}` }, { id: "old" });
  await closedRun(dir, () => retrieve([REFUNDS]), { id: "before" });
  await ingest(dir, { "refunds.md": LEGAL }, { id: "new" });
  await closedRun(dir, () => retrieve([REFUNDS]), { id: "after" });
  const { address } = await viewer([dir]);
  await shows(await open(new URL("#run=after", address)), ".documents", "Stale: the document had changed");
  await shows(await open(new URL(`${address}&used=refunds.md`)), "main", "Stale: a newer version had replaced");
  const page = await open(new URL("#run=before", address));
  await shows(page, ".documents", "refunds.md");
  expect(await page.locator("body").innerText()).not.toMatch(/Stale|Later ingests/);
});

test("a comparison shows other inputs behind equal outputs, and a run has the verdict of the user's policy", async () => {
  const [dir, policy] = [tempDir(), join(tempDir(), "policy.yaml")];
  const count = stage("count", (text: string) => text.length);
  for (const id of ["one", "two"]) await closedRun(dir, count, { id, input: id });
  writeFileSync(policy, "require: [signed]\nstages: [count]\n");
  const { at } = await viewer([dir, "--policy", policy]);
  const page = await open(at("/", "view=compare&a=one&b=two"));
  await shows(page, "main", /same output, from different inputs.*The runs had different inputs.*A "one".*B "two"/);
  await picture(page, "viewer-other-inputs");
  await page.getByRole("link", { name: "one" }).click();
  await shows(page, ".verdict", /does not meet your policy.*stages/);
  expect(await verdictOf(page)).toEqual(["PASS", "FAIL", "NOT RUN", "FAIL"]);
  await picture(page, "viewer-policy");
});
