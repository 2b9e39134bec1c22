import { generateKeyPairSync } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { erase } from "../../../src/entry/store.js";
import { digestBytes } from "../../../src/format/index.js";
import { root } from "../../support/project.js";
import {
  downloaded,
  drop,
  open,
  pick,
  picture,
  printed,
  reportOf,
  saved,
  shows,
  verdictOf,
  violations,
  zipOf,
} from "./page.js";
import { helpDesk, record, sample } from "./runs.js";

const edit = (file: string, change: (text: string) => string) =>
  writeFileSync(file, change(readFileSync(file, "utf8")));
const otherDigit = (text: string) => text.slice(0, -1) + (text.endsWith("0") ? 1 : 0);

test("after a reload there is no verdict until the user's files are back, or are given up", async () => {
  const { folder } = await sample(2);
  writeFileSync(join(folder, "runs/run-1/artifacts/02-answer/result"), "It is free.");
  const [zip, policy] = [zipOf(folder), saved("policy.yaml", "stages: [answer]")];
  const page = await open(join(folder, "report.html"));
  await verdictOf(page);
  await drop(page, zip);
  await shows(page, ".headline", "Do not rely on this");
  await pick(page, "Add a policy", policy);
  await shows(page, ".rules", "stages");
  await page.locator(".runs a").first().click();
  await shows(page, "h1", "A run");
  await page.reload();
  await shows(page, "main", /No verdict: your files are gone.*“changed.zip”, “policy.yaml”/);
  expect(await page.locator(".verdict").count()).toBe(0);
  expect(await violations(page)).toEqual([]);
  await picture(page, "gone");
  await drop(page, zip);
  await shows(page, ".lede", "again: “policy.yaml”.");
  await drop(page, policy);
  await shows(page, ".verdict", /Do not rely on this.*Rules tested/);
  await page.reload();
  await page.getByRole("button", { name: "Go on without them" }).click();
  await shows(page, ".headline", "The copy inside this page is intact");
  await page.reload();
  await shows(page, ".headline", "The copy inside this page is intact");
});

test("rules are listed, each broken one is told once and not as damage, and an erased run is not passed", async () => {
  const { store } = await helpDesk(4);
  await erase(store, { ids: ["run-1"], reason: "on request" });
  const page = await open(await reportOf(store));
  const policy = (text: string) => pick(page, "Add a policy", saved("policy.yaml", text));
  await policy("stages: [look-up]");
  await shows(
    page,
    ".verdict",
    /meets the 1 rule listed below. 1 of the 4 runs was erased, so .* not tested.*PASS stages: look-up/,
  );
  await policy("stages: [lookup]");
  await shows(
    page,
    ".verdict",
    /No verdict.*“stages” could not be tested in 3 runs.*"look-up".*NOT RUN stages: lookup/,
  );
  await shows(page, ".yours", "It replaced “policy.yaml”");
  await policy("boundaries: [database]");
  await shows(page, ".questions", "NOT RUN Your policy has no rule");
  await policy("require: [signed, anchored]\nstages: [answer]");
  await shows(page, ".headline", /does not meet your policy: 2 rules are not met.*1 of the 4 runs was erased/);
  expect(await page.locator(".findings li").allInnerTexts()).toEqual([
    expect.stringMatching(/^Your rule “require” is not met in 3 runs: signed is required/),
    expect.stringMatching(/^Your rule “stages” is not met in run run-4/),
  ]);
  await shows(page, ".runs", "Breaks your policy");
  expect(await page.locator(".verdict, .runs").allInnerTexts()).not.toContainEqual(
    expect.stringMatching(/Failed the check|problem/),
  );
  expect(await violations(page)).toEqual([]);
  await picture(page, "rules");
});

test("a stranger's run and a compromised key are marked, and a dropped trust file is added to the others", async () => {
  const { store, trust } = await helpDesk(3);
  const sign = { key: generateKeyPairSync("ed25519").privateKey };
  await record(() => stage("answer", () => "Trust me.")(), { dir: store, id: "run-odd", sign });
  const page = await open(await reportOf(store));
  await shows(page, ".runs li:has-text('run-odd')", "Another signer");
  await drop(page, saved("trust.json", trust));
  await shows(page, ".caution h2", "1 of the 4 runs was signed with a key that your trust file does not list");
  await shows(page, ".runs li:has-text('run-odd')", "Unknown signer");
  expect(await page.locator(".runs li:has-text('signer')").count()).toBe(1);

  const [key] = JSON.parse(trust).keys;
  const trustIn = (key: object) => saved("trust.json", JSON.stringify({ ...JSON.parse(trust), keys: [key] }));
  await drop(page, trustIn({ key_id: digestBytes("another"), label: "Another" }));
  await shows(page, ".yours", /trust.json.*trust.json/);
  await shows(page, ".questions", "signed by “Help desk”");
  await drop(page, saved("policy.yaml", "stagse: [answer]"));
  await shows(page, "main", /A store of 4 runs.*“policy.yaml” cannot be used/);

  await page.getByRole("button", { name: "Remove" }).first().click();
  await drop(page, trustIn({ ...key, compromised: true, valid_until: "2020-01-01T00:00:00Z" }));
  await shows(page, ".caution h2", "3 of the 4 runs were signed with a compromised key");
  expect(await page.locator(".runs li:has-text('Compromised key')").count()).toBe(3);
  expect(await page.locator(".runs .pass").count()).toBe(0);
  await picture(page, "compromised");
});

test.each<[string, (run: string) => void, RegExp]>([
  ["a missing run", (run) => rmSync(run, { recursive: true }), /^Run run-2 is missing, and the ledger does not say/],
  [
    "a byte of a record",
    (run) => edit(join(run, "receipts/01-look-up.json"), (text) => text.replace("look-up", "look-uq")),
    /^In run run-2, the record .*01-look-up.json\) was changed/,
  ],
  [
    "an output's digest in a record",
    (run) => edit(join(run, "receipts/02-answer.json"), (text) => text.replace(/"outputs":.*?sha256:./, otherDigit)),
    /^In run run-2, the record .*02-answer.json\) was changed/,
  ],
  [
    "a byte of the manifest",
    (run) => edit(join(run, "MANIFEST.json"), (text) => text.replace(/"chain_head": ?"sha256:./, otherDigit)),
    /^In run run-2, the file MANIFEST.json was changed/,
  ],
])("%s is one problem, named by its cause", async (name, damage, cause) => {
  const { folder } = await sample(3);
  damage(join(folder, "runs/run-2"));
  const page = await open(join(folder, "report.html"));
  await pick(page, "Check a zip", zipOf(folder));
  await shows(page, ".headline h2", "Do not rely on this");
  expect(await page.locator(".findings li").allInnerTexts()).toEqual([expect.stringMatching(cause)]);
  expect(await page.locator(".verdict").innerText()).not.toMatch(/`|time-stamp/);
  await picture(page, name);
});

test("two changes are two problems", async () => {
  const { store } = await helpDesk(2);
  edit(join(store, "run-1/receipts/01-look-up.json"), (text) => text.replace('"started":"20', '"started":"21'));
  writeFileSync(join(store, "run-1/artifacts/02-answer/result"), "It is free.");
  const page = await open(await reportOf());
  await pick(page, "Check a folder", store);
  await shows(page, ".headline", /2 problems found.*01-look-up.json\) was changed.*02-answer\/result\) was changed/);
});

test("a saved or printed result has the rules, the policy's digest, the time and the version", async () => {
  const input = { a: { b: { c: { d: { e: "far down" } } } } };
  const page = await open(await reportOf(await record(() => stage("answer", () => "Yes.")(), { input })));
  const policy = "stages: [answer]";
  await pick(page, "Add a policy", saved("policy.yaml", policy));
  await shows(page, ".rules", "PASS");
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const paper = await printed(page);
  for (const text of [await downloaded(page, "Save the result"), paper]) {
    expect(text).toMatch(/is intact.*PASS stages ?: answer/s);
    expect(text).toMatch(/Checked on \d\d \w+ \d{4}, [\d:]+ UTC/);
    expect(text).toContain(`stagewire ${version}`);
    expect(text.replaceAll(" ", "")).toContain(digestBytes(policy));
  }
  expect(paper).toContain("far down");
});
