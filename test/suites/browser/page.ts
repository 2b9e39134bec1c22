import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { zipSync } from "fflate";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { readFiles } from "../../../scripts/vectors/files.js";
import { exec, stagewire, tempDir } from "../../support/project.js";
import { launchChromium, launchFirefox } from "./launch.js";

export const BROWSERS = ["Chromium", "Firefox"] as const;
type Name = (typeof BROWSERS)[number];

const started: Partial<Record<Name, Promise<Browser>>> = {};
afterAll(async () => {
  for (const browser of Object.values(started)) await (await browser).close();
});

export async function reportOf(...paths: string[]) {
  const out = join(tempDir(), "report.html");
  expect(await stagewire("report", ...paths, "--out", out)).toMatchObject({ code: 0, stderr: "" });
  return out;
}

/** Opens a file. The test fails if the page throws, breaks its policy, shows a dialog or asks for anything. */
export async function open(
  file: string | URL,
  { browser = "Chromium", ...options }: BrowserContextOptions & { browser?: Name } = {},
) {
  started[browser] ??= browser === "Firefox" ? launchFirefox() : launchChromium();
  const page = await (await started[browser]).newPage({ viewport: { width: 1280, height: 860 }, ...options });
  page.setDefaultTimeout(60_000);
  const url = file instanceof URL ? file.href : pathToFileURL(file).href;
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  // Only the viewer's address has a token. Its page may ask its own server.
  const isOwn = (asked: string) =>
    asked === url || (url.includes("?token=") && new URL(asked).origin === new URL(url).origin);
  page.on("request", (request) => isOwn(request.url()) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** The answers to the verdict's questions. */
export async function verdictOf(page: Page) {
  await page.locator(".verdict").waitFor();
  return page.locator(".question .mark").allTextContents();
}

/** Waits until the text of all that matches `selector` has `wanted`. */
export function shows(page: Page, selector: string, wanted: string | RegExp) {
  const text = async () => (await page.locator(selector).allInnerTexts()).join("\n").replace(/\s+/g, " ");
  return expect.poll(text, { timeout: 60_000, interval: 25 }).toMatch(wanted);
}

export const pick = (page: Page, button: string, path: string) =>
  page.locator(`button:has-text("${button}") + input`).setInputFiles(path);

export function saved(name: string, content: string | Uint8Array) {
  const path = join(tempDir(), name);
  writeFileSync(path, content);
  return path;
}

export const zipOf = (folder: string) => saved("changed.zip", zipSync(Object.fromEntries(readFiles(folder))));

/** The text of the file that a button saves. */
export async function downloaded(page: Page, name: string) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).click()]);
  return readFileSync(await download.path(), "utf8");
}

export async function printed(page: Page) {
  const path = join(tempDir(), "report.pdf");
  await page.pdf({ path });
  return (await exec("pdftotext", ["-layout", path, "-"])).stdout.replace(/\s+/g, " ");
}

export async function drop(page: Page, path: string) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    await session.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data });
  }
}

/** Changes the first embedded file whose path matches. */
export function tamper(report: string, path: RegExp, change: (text: string) => string) {
  const html = readFileSync(report, "utf8");
  const { files } = JSON.parse(/id="evidence">(.*?)<\/script>/.exec(html)![1]!);
  const file = files.find(([name]: [string]) => path.test(name));
  const changed = Buffer.from(change(Buffer.from(file[1], "base64").toString())).toString("base64");
  writeFileSync(report, html.replace(JSON.stringify(file), JSON.stringify([file[0], changed])));
}

/** What axe objects to in the page as it stands. */
export async function violations(page: Page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => (globalThis as any).axe.run() as Promise<axe.AxeResults>);
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`);
}

/** With SCREENSHOTS naming a folder, keeps a picture there. In Firefox that adds a style, which the page would refuse. */
export async function picture(page: Page, name: string) {
  const folder = process.env.SCREENSHOTS;
  if (folder && page.context().browser()?.browserType().name() === "chromium")
    await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}
