import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { anchor } from "../../../src/entry/anchor.js";
import { sampleRuns } from "../../../src/entry/audit.js";
import { evaluate } from "../../../src/entry/prml.js";
import { stage } from "../../../src/entry/record.js";
import { erase } from "../../../src/entry/store.js";
import { verify } from "../../../src/entry/verify.js";
import { services } from "../../anchor/support.js";
import { unpack } from "../../audit/pack/fixtures.js";
import { CLAIM, DATA } from "../../prml/support.js";
import { corpus, root, skipWithoutCorpus, stagewire, tempDir } from "../../support/project.js";
import { listen } from "../../support/raw-server.js";
import {
  BROWSERS,
  drop,
  open,
  pick,
  picture,
  printed,
  reportOf,
  saved,
  shows,
  tamper,
  verdictOf,
  violations,
  zipOf,
} from "./page.js";
import { agentRun, answeringRun, BIG, helpDesk, longRun, record, SPAN, sample } from "./runs.js";

const CONSISTENT = ["PASS", "NOT RUN", "NOT RUN"];
const line = (page: Page, name: string) =>
  page.locator(".timeline > li > details > summary", { has: page.getByText(name, { exact: true }) });

describe.each(BROWSERS)("in %s", (browser) => {
  test("the first screen has the verdict, the question and the answer, and the sources follow", async () => {
    const dir = await answeringRun({ coding: browser === "Firefox" ? "br" : "gzip" });
    const page = await open(await reportOf(dir), { browser });
    expect(await verdictOf(page)).toEqual(CONSISTENT);
    await shows(page, ".exchange", /Asked When does it open\?.*Answered It opens at nine\..*may have reached nobody/);
    const { y, height } = (await page.locator(".exchange").boundingBox())!;
    expect(y + height).toBeLessThan(860);
    await shows(page, ".claims", /Supported.*Opening hours.*Could not be checked.*No source speaks of size/);
    expect(await page.locator(".claims mark").innerText()).toBe(SPAN);
    await shows(
      page,
      ".turn",
      /User .*Öffnungszeiten.*Model It opens.*small-1-0613.*stop · 31 tokens in · 5 tokens out/,
    );
    await shows(page, ".troubles", "publish refused to go on A claim is unchecked");
    await shows(page, ".unseen", "“archive” was planned");
    const { pass, not_run } = (await verify(dir)).summary;
    await shows(page, ".checks", `${pass} passed, 0 failed, ${not_run} not run`);
    await page.getByText("Raw request and response").click();
    await shows(page, ".turn .fold", /Response.*body model small-1-0613/);
    await page.locator(".turn").getByRole("button", { name: "Show raw bytes" }).click();
    await shows(page, ".turn pre", /POST \/v1\/chat\/completions HTTP\/1.1.*48 54 54 50 2f 31 2e 31/);
    await picture(page, "run");
  });

  test("a pack's page says that it checked only its own copy, and marks what was changed in the files", async () => {
    const { folder } = await sample(3);
    const file = "artifacts/02-answer/result";
    writeFileSync(join(folder, "runs/run-2", file), "It costs 9 euros.");
    const page = await open(join(folder, "report.html"), { browser });
    await shows(page, ".headline", /The copy inside this page is intact.*a zip or a folder, that has not been checked/);
    await pick(page, "Check a zip", zipOf(folder));
    await shows(page, ".headline", /Do not rely on this: 1 problem found.*checked “changed.zip”/);
    const finding = `In run run-2, the output “result” of the stage “answer” (file ${file}) was changed`;
    await shows(page, ".findings", finding);
    await shows(page, ".runs > li:first-child", /Altered It costs 9 euros.*Failed the check/);
    expect(await page.locator("main .pass").count()).toBe(0);
    await picture(page, "altered");
    await page.getByRole("link", { name: "Show the stage" }).click();
    await shows(page, ".exchange .altered", "It costs 9 euros.");
    await shows(page, ".stage .altered", "It costs 9 euros.");
    await shows(page, ".timeline", /answer.*Failed the check/);
    await picture(page, "altered-run");
  });

  test("a trust file, roots and a policy are checked as the command checks them", async () => {
    const [{ store, trust, out }, { urls, roots }] = await Promise.all([helpDesk(2), services()]);
    await anchor(store, { tsa: urls.tsa, rekorV2: urls.rekorV2 });
    await sampleRuns(store, { seed: "amber", count: 2, out });
    const page = await open(await reportOf(out), { browser });
    await shows(page, ".questions", /Signed with the key sha256:.*you have added no root/);
    await pick(page, "Add a trust file", saved("notes.json", "{}"));
    await shows(page, "[role=alert]", "“notes.json” cannot be used. Not a trust file");
    await pick(page, "Add a trust file", saved("trust.json", `\uFEFF${trust}\r\n`));
    await shows(page, ".questions", "PASS Signed by “Help desk”");
    for (const [name, content] of [
      ["tsa.pem", roots.tsaRoots[0]!],
      ["trusted_root.json", roots.sigstoreRoots[1]!],
    ] as const) {
      await pick(page, "Add roots", saved(name, content));
      await shows(page, ".questions", "Is it the original? PASS");
      await page.getByRole("button", { name: `Remove ${name}` }).click();
      await shows(page, ".questions", "Is it the original? NOT RUN");
    }
    await pick(page, "Add a policy", saved("policy.yaml", "require: [signed]\r\nstages: [look-up]\r\n"));
    await shows(page, ".questions", "Within your policy? PASS");
    await pick(page, "Add a policy", saved("policy.yaml", "stages: [answer]"));
    await shows(page, ".verdict", /This does not meet your policy.*Your rule “stages” is not met in run run-2/);
    await picture(page, "policy");
  });

  test("an agent's turns show what is new, with exact digits, and its error is not hidden", async () => {
    const page = await open(await reportOf(await agentRun(4)), { browser });
    await shows(page, ".troubles", /think#5 failed RangeError: the vendor let us down.*HTTP 500/);
    await shows(page, ".caution .headline", "but this run had an error");
    await shows(
      page,
      ".turn",
      new RegExp(`Calls lookUp order ${BIG}4.*Result of lookUp Parcel 4 has left.*overloaded`),
    );
    const text = (await page.locator(".turn").allInnerTexts()).join();
    for (const said of ["Be brief.", "Where are my orders?", `${BIG}1`, "Parcel 1"])
      expect(text.split(said)).toHaveLength(2);
    await picture(page, "agent");
  });
});

test("every anchor of a release's stored run is checked in the page", async () => {
  const { vectors } = JSON.parse(readFileSync(join(root, "vectors/index.json"), "utf8"));
  const query = vectors.find(({ id }: { id: string }) => /^0\.1\.0\/.*query$/.test(id));
  const roots = JSON.parse(readFileSync(join(root, "vectors", query.roots), "utf8"));
  const dir = join(root, "vectors", query.path);
  const page = await open(await reportOf(dir));
  for (const [kind, files] of Object.entries<string[]>(roots)) {
    for (const [at, file] of files.entries()) {
      await verdictOf(page);
      await pick(page, kind === "trust" ? "Add a trust file" : "Add roots", saved(kind + at, file));
      await shows(page, ".yours", kind + at);
    }
  }
  expect(await verdictOf(page)).toEqual(["PASS", "PASS", "PASS"]);
  await page.getByText("Every check").click();
  await shows(page, ".checks", "PASS originality 3 times");
});

test.each([
  ["another word", (text: string) => text.replace('"ok"', '"refused"')],
  ["a member of the wrong type", (text: string) => text.replace('"inputs":[', '"inputs":[null,')],
  ["no JSON", () => "{"],
])("a record with %s fails, by its stage's name", async (_, change) => {
  const report = await reportOf(await answeringRun());
  tamper(report, /receipts\/01/, change);
  const page = await open(report);
  expect((await verdictOf(page))[0]).toBe("FAIL");
  await shows(page, ".findings", "the stage “retrieve” (file receipts/01-retrieve.json)");
});

test("a broken signature fails", async () => {
  const report = await reportOf(join((await helpDesk(2)).store, "run-1"));
  tamper(report, /signatures\//, (text) => text.replace(/(?<="signature":")./, (first) => (first === "A" ? "B" : "A")));
  expect(await verdictOf(await open(report))).toEqual(["PASS", "FAIL", "NOT RUN"]);
});

test("a sample says how it was drawn, and an erased run changes its verdict", async () => {
  const { store, head, out } = await helpDesk(4);
  await erase(store, { ids: ["run-1", "run-2"], reason: "on request" });
  await sampleRuns(store, { seed: "<b>amber</b>", count: 3, ledgerHead: head, since: new Date("2020-01-01"), out });
  const page = await open(join(unpack(out), "report.html"));
  await shows(
    page,
    ".heading",
    new RegExp(`3 runs, drawn from 4.*01 Jan 2020.*<b>amber</b>.*${head.slice(0, -8)}.*same runs`),
  );
  await shows(page, ".caution .headline", /intact, but \d of the 3 runs (was|were) erased/);
  await picture(page, "erased");
  await page.locator(".runs li", { hasText: "Erased" }).first().getByRole("link").click();
  await shows(page, ".notice", "on request");
});

test("runs are found by any text, outcome and tag, and print with their questions and answers", async () => {
  const page = await open(await reportOf((await helpDesk(4)).store));
  const listed = (...ids: string[]) =>
    expect.poll(() => page.locator(".runs code").allTextContents(), { timeout: 60_000 }).toEqual(ids);
  await shows(page, ".runs", "It costs 3 euros.");
  expect(await printed(page)).toMatch(/What does item 1 cost\?.*It costs 1 euros.*item 4 cost\?.*Had an error/);
  await page.getByLabel("Search").fill("SHELF 3b");
  await listed("run-3");
  await page.getByLabel("Search").fill("");
  await page.getByLabel("Tag").selectOption("user: ben");
  await listed("run-2", "run-4");
  await page.getByLabel("Outcome").selectOption("Had an error");
  await listed("run-4");
  await page.locator(".runs a").click();
  await shows(page, ".troubles", "out of answers");
  await page.goBack();
  await listed("run-4");
});

test("in a long list, the last run's failure comes first, and paper has every run", async () => {
  const report = await reportOf((await helpDesk(53)).store);
  tamper(report, /^run-9\/artifacts\/02-answer/, () => "It is free.");
  const page = await open(report);
  await shows(page, ".runs > li:first-child", /Altered It is free.*run-9/);
  expect(await page.locator(".runs > li").count()).toBe(50);
  expect((await printed(page)).match(/What does item \d+ cost/g)).toHaveLength(53);
});

test("a slip is told what to do, and can be taken back", async () => {
  const { out, folder, trust, home } = await sample(2);
  const page = await open(await reportOf());
  await shows(page, "h1", "Drop a zip or a folder here");
  expect(await violations(page)).toEqual([]);
  await drop(page, out);
  await shows(page, ".headline", "“audit.zip” is intact");
  for (const [path, advice] of [
    [join(folder, "runs/run-1/receipts"), "Choose the folder that holds it"],
    [join(folder, "runs/run-1/artifacts/02-answer"), "Choose the run's folder"],
    [join(folder, "runs/run-1"), "choose the whole instead"],
    [join(folder, "runs"), "If it lies in a pack, choose the folder that holds it"],
    [join(folder, "PACK.json"), "Choose the whole folder"],
    [join(folder, "report.html"), "is a web page"],
    [home, "“audit.zip” in it may be"],
    [saved("trust.json", trust), "is a trust file, and not evidence"],
    [saved("short.zip", readFileSync(out).subarray(0, 999)), "get it again"],
    [saved("minutes.pdf", "%PDF-1.7"), "Choose the zip that you were sent"],
  ] as const) {
    await drop(page, path);
    await shows(page, "main", new RegExp(`“${path.split("/").at(-1)}”.*${advice}`));
    await picture(page, `slip-${path.split("/").at(-1)}`);
  }
  await page.getByRole("button", { name: "Back to" }).click();
  await shows(page, ".headline", "“run-1” is intact");
});

test("takes a packed run, and a folder that holds some", async () => {
  const dir = await record(() => stage("answer", () => "Packed tight.")(), { packed: true });
  const store = dirname(dir);
  await stagewire("seal", store);
  const page = await open(await reportOf());
  for (const name of [readdirSync(store).find((name) => name.endsWith(".tar.br"))!, ""]) {
    await drop(page, join(store, name));
    await shows(page, "main", new RegExp(`“${name || "runs"}” is intact.*Answered Packed tight`));
  }
});

test("an evaluation shows its claim, its value and whether the claim holds", async () => {
  const manifest = saved("claim.yaml", CLAIM);
  await stagewire("prml", "lock", manifest);
  const { dir, closed } = await evaluate(
    manifest,
    { dir: tempDir(), dataset: saved("sums.csv", DATA) },
    async () => 0.75,
  );
  await closed;
  const page = await open(await reportOf(dir));
  await shows(page, ".exchange", /Claimed accuracy >= 0.8.*sums.*Observed 0.75 The claim does not hold/);
  await picture(page, "evaluation");
});

test("recorded markup stays text", async () => {
  const extra = `</script><img src=x onerror=alert(1)><a href="javascript:alert(2)">x</a><!--\u202e`;
  const page = await open(await reportOf(await answeringRun({ extra })));
  expect(await verdictOf(page)).toEqual(CONSISTENT);
  for (let depth = 0; depth < 3; depth++) {
    await page.$$eval("details:not([open]) > summary", (folds: HTMLElement[]) => folds.map((fold) => fold.click()));
    await shows(page, ".stage", "<img src=x onerror=alert(1)>");
  }
  expect(await page.locator("img, a:not([href^='#']), body script").count()).toBe(0);
  expect(await page.locator("body").innerText()).not.toContain("\u202e");
});

test("works by keyboard alone", async () => {
  const page = await open(await reportOf((await helpDesk(2)).store));
  async function tabTo(text: string) {
    await shows(page, "main", text);
    for (let tabs = 0; tabs < 30; tabs++) {
      await page.keyboard.press("Tab");
      if (await page.evaluate((text) => document.activeElement?.textContent?.trim().startsWith(text), text))
        return page.keyboard.press("Enter");
    }
    expect.fail(`Tab does not reach ${text}`);
  }
  await verdictOf(page);
  await tabTo("What does item 1 cost?");
  await shows(page, ".exchange", "It costs 1 euros.");
  await tabTo("answer");
  await shows(page, ":focus", /^answer/);
  await tabTo("Show raw bytes");
  await shows(page, ".stage pre", "Shelf 1b");
});

test("an artifact that does not fit is not checked, until its folder is picked", async () => {
  const dir = await record(stage("large", () => new Uint8Array(9 * 2 ** 20)));
  const page = await open(await reportOf(dir));
  await shows(page, ".caution .headline", "some content is not here");
  await pick(page, "Check a folder", dir);
  await shows(page, ".pass .headline", "which you gave it");
});

test("reads a dropped folder in a browser that has no file handles", async () => {
  const html = readFileSync(await reportOf());
  const server = createServer((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(html));
  const page = await open(new URL(await listen(server)));
  await page.evaluate(() => Reflect.deleteProperty(DataTransferItem.prototype, "getAsFileSystemHandle"));
  await shows(page, "h1", "Drop a zip or a folder here");
  await drop(page, await longRun(120));
  expect(await verdictOf(page)).toEqual(CONSISTENT);
});

test("shows another writer's run", async (context) => {
  skipWithoutCorpus(context);
  const page = await open(await reportOf(join(corpus, "onetrace/dag-refused-0.1")));
  expect(await verdictOf(page)).toEqual(CONSISTENT);
  expect(await page.locator(".timeline .mark").allTextContents()).toEqual(["Refused", "Refused", "Refused"]);
  await picture(page, "foreign");
});

test("in a run of 1,000 records, a failure near the end is shown at once, under its own parent", async () => {
  const report = await reportOf(await longRun(1000, 499));
  tamper(report, /artifacts\/\d*801-tool\//, (text) => text.replace("nn", "no"));
  const page = await open(report);
  await shows(page, ".timeline", /not shown step#401 .* tool#401 .*Failed the check.* not shown step#500 .*Refused/);
  expect(await page.locator(".timeline > li").count()).toBe(53);
});

test.each([
  ["light", 1280],
  ["dark", 360],
] as const)("passes axe and fits, in %s mode at %d pixels", async (colorScheme, width) => {
  const run = await reportOf(await answeringRun());
  tamper(run, /artifacts\/\d+-generate\/result/, (text) => text.replace("nine", "noon"));
  for (const [name, file] of [
    ["run", run],
    ["sample", join((await sample(3)).folder, "report.html")],
  ] as const) {
    const page = await open(file, { colorScheme, viewport: { width, height: 800 } });
    await verdictOf(page);
    if (name === "run") await line(page, "generate").click();
    await page.getByText("Every check").click();
    await shows(page, ".checks", "originality");
    expect(await violations(page)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    await picture(page, `axe-${name}-${colorScheme}`);
  }
});

test("prints the verdict, the question, the answer and the sources, and no button", async () => {
  const page = await open(await reportOf(await answeringRun()));
  await shows(page, "main", /is intact.*Opening hours.*31 tokens/);
  const text = await printed(page);
  expect(text).toMatch(/is intact.*When does it open\?.*It opens at nine.*Opening hours.*publish.*cannot check/);
  expect(text).not.toContain("Check a zip");
});

test("carries the licences of the code in it", async () => {
  const html = readFileSync(await reportOf(), "utf8");
  for (const holder of ["Jason Miller", "Gildas Lormeau", "Paul Miller", "Peculiar Ventures", "Eemeli Aro"])
    expect(html.includes(holder), holder).toBe(true);
});
