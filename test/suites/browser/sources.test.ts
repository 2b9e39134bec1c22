// From a claim on the page to its passage in the whole document.
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportRuns } from "../../../src/entry/audit.js";
import { digestOf } from "../../../src/entry/record.js";
import {
  claim,
  closedRun,
  ingest,
  LEGAL,
  model,
  PAYROLL,
  REFUNDS,
  retrieve,
  SHIPPING,
  WRONG,
} from "../../lineage/support.js";
import { tempDir } from "../../support/project.js";
import { open, picture, reportOf, shows, tamper, violations } from "./page.js";

const filler = (word: string) =>
  `${word} is a paragraph that no run retrieves, and that is long enough to be folded away. `.repeat(3).trim();
const refunds = (rule: string) =>
  ["\uFEFF# Rückgabe 📦", filler("First"), rule, filler("Last"), "The end.", LEGAL].join("\r\n\r\n");

async function store({ stale = false } = {}) {
  const dir = tempDir();
  const documents = {
    "refunds.md": refunds(WRONG),
    "<b>shipping</b>.md": `${SHIPPING}\n\n${LEGAL}`,
    "payroll.md": PAYROLL,
  };
  const ingested = await ingest(dir, documents);
  if (stale) await ingest(dir, { "refunds.md": refunds(REFUNDS) });
  const generate = await model("A refund takes 41 days.");
  const query = await closedRun(
    dir,
    async () => {
      const context = (retrieve([WRONG, LEGAL]) as string[]).join("\n\n");
      await generate(context);
      claim(context, "41 days");
      claim(context, "All rights reserved");
      claim("Refunds are paid in gold.", "gold", "contradicted");
    },
    { input: "How long does a refund take?" },
  );
  return { dir, ingested, query };
}

test("a claim leads to its passage in the whole document, and a shared passage names both", async () => {
  const { ingested, query } = await store();
  const page = await open(await reportOf(query.dir));
  const version = digestOf(refunds(WRONG)).slice(7, 19);
  await shows(page, ".claims", `refunds.md Version ${version}, from the ingest ${ingested.id}`);
  await shows(page, ".claims", /in 2 documents.*<b>shipping<\/b>\.md.*text is not in this copy.*refunds\.md/);
  await shows(page, ".claims", /gold.*in no ingested document/);
  expect(await page.locator(".claims mark").allInnerTexts()).toEqual(["41 days", "All rights reserved", "gold"]);
  const first = page.locator(".claims").first();
  expect(await first.innerText()).not.toContain("Rückgabe");
  await first.getByRole("button", { name: "Show the whole document" }).click();
  await shows(page, ".claims", /# Rückgabe 📦 First is .*41 days.*The end\./);
  await page.locator(".documents summary").nth(1).click();
  await shows(page, ".documents", /retrieved, sent to a model, cited by a claim.*Refunds take 41 days/);
  expect(await page.locator("body").innerText()).not.toContain("payroll");
  expect(await violations(page)).toEqual([]);
  await picture(page, "sources");
});

test("a pack's page opens the ingest", async () => {
  const { ingested, query } = await store();
  const { out } = await exportRuns([query.dir], { out: join(tempDir(), "a.zip") });
  const page = await open(await reportOf(out), { viewport: { width: 420, height: 860 } });
  await shows(page, ".runs", "An ingest that another run used");
  await picture(page, "sources-pack");
  await page.locator(`.runs a[href*="${query.id}"]`).click();
  await shows(page, ".claims", /refunds\.md.*41 days/);
  await picture(page, "sources-narrow");
  await page.getByRole("link", { name: ingested.id }).first().click();
  await shows(page, ".timeline", "split");
});

test("a stale chunk stands out in the page of a store", async () => {
  const { dir, query } = await store({ stale: true });
  const page = await open(await reportOf(dir));
  await page.locator(`.runs a[href*="${query.id}"]`).click();
  await shows(page, ".claims", "refunds.md Stale: the document had changed");
  await picture(page, "sources-stale");
});

test("a document that was changed in the page is not shown as the source", async () => {
  const { query } = await store();
  const report = await reportOf(query.dir);
  tamper(report, new RegExp(digestOf(refunds(WRONG)).slice(7)), (text) => text.replace("The end.", "Not so!!"));
  const page = await open(report);
  await shows(page, ".claims", /refunds\.md.*was altered/);
  expect(await page.locator("body").innerText()).not.toContain("Not so!!");
});
