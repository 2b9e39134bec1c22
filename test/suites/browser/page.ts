import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { exec, stagewire, tempDir } from "../../support/project.js";

let browser: Browser;

beforeAll(async () => {
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
});
afterAll(() => browser.close());

export async function reportOf(...paths: string[]) {
  const out = join(tempDir(), "report.html");
  expect(await stagewire("report", ...paths, "--out", out)).toMatchObject({ code: 0, stderr: "" });
  return out;
}

/** Opens a file. The test fails if the page throws, breaks its policy, shows a dialog or asks for anything. */
export async function open(file: string | URL, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, offline: true, ...options });
  page.setDefaultTimeout(60_000);
  const url = file instanceof URL ? file.href : pathToFileURL(file).href;
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url() !== url && faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Consistency, authorship and originality, as the page words them. */
export async function verdictOf(page: Page) {
  await page.locator(".verdict").waitFor();
  return page.locator(".question .result").allInnerTexts();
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
