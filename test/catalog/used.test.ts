import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openRuns } from "../../src/entry/read.js";
import { current, digestOf, stage } from "../../src/entry/record.js";
import { seal } from "../../src/entry/store.js";
import { stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { ids, json, record, tableFiles, tableRows } from "./support.js";

const OLD = "Refunds are paid within 41 days of the request.";
const NEW = "Refunds are paid within 14 days of the request.";
const CARD = "They go back to the card that paid for the order.";
const SHIPPING = "Shipping is free for orders of over fifty euros.";
const [V1, V2] = [`${OLD}\n\n${CARD}`, `${NEW}\n\n${CARD}`];

const split = stage("split", (document: string, text: string) =>
  current().chunks("chunks", text, text.split("\n\n"), { document }),
);

/** Waits, so that no two runs share a millisecond. */
async function inTurn(...args: Parameters<typeof record>) {
  await new Promise((resume) => setTimeout(resume, 2));
  return record(...args);
}

const ingest = (store: string, id: string, documents: Record<string, string>) =>
  inTurn(store, id, () => void Object.entries(documents).map(([name, text]) => split(name, text)));

function query(store: string, id: string, chunk: string, { cites = false, from = undefined, withhold = false } = {}) {
  const retrieve = stage("retrieve", () => (from && current().from(from)) ?? [chunk], { output: { withhold } });
  const check = stage("check", ([parent]) =>
    current().claims([{ text: "x", result: "supported", parent, start: 0, end: 7 }]),
  );
  return inTurn(store, id, () => void (cites ? check(retrieve()) : retrieve()));
}

async function filled(store = tempDir(), afterEach = async (_: string): Promise<unknown> => 0) {
  for (const step of [
    () => ingest(store, "first", { "refunds.md": V1, "ship@2.md": SHIPPING }),
    () => query(store, "old", OLD, { cites: true }),
    () => query(store, "card-1", CARD),
    () => query(store, "ship", SHIPPING),
    () => ingest(store, "second", { "refunds.md": V2 }),
    () => query(store, "new", NEW),
    () => query(store, "card-2", CARD),
    () => query(store, "stale", OLD),
  ]) {
    await step();
    await afterEach(store);
  }
  return store;
}

async function expectAnswers(store: string) {
  expect(await ids(store, "--used", "refunds.md")).toEqual(["old", "card-1", "new", "card-2", "stale"]);
  expect(await ids(store, "--used", `refunds.md@${digestOf(V1)}`)).toEqual(["old", "card-1", "stale"]);
  expect(await ids(store, "--used", `refunds.md@${digestOf(V2).slice(7, 19)}`)).toEqual(["new", "card-2"]);
  expect(await ids(store, "--used", "refunds.md", "--as", "cited")).toEqual(["old"]);
  expect(await json("ls", store, "--used", "ship@2.md")).toEqual({ runs: [expect.objectContaining({ id: "ship" })] });
  expect(await ids(store, "--used", "refunds.md", "--used", "ship@2.md")).toEqual([]);
  const source = { document: "refunds.md", version: digestOf(V1), run: "first", start: 0, end: OLD.length };
  expect(await json("sources", join(store, "stale"))).toEqual({
    sources: [{ ...source, uses: ["retrieved"], stale: true }],
  });
}

test("the answers are the same with no catalog, with one, and with a damaged one", async () => {
  const store = await filled();
  await expectAnswers(store);
  await seal(store);
  await expectAnswers(store);
  for (const file of tableFiles(store, "chunks")) writeFileSync(file, Buffer.alloc(statSync(file).size));
  await expectAnswers(store);
});

slowTest("they stay the same when small parts are merged", async () => {
  await expectAnswers(await filled(tempDir(), seal));
});

test("they stay the same when the ingests are sealed after their queries, or lie in another store", async () => {
  const [store, other] = [await filled(), tempDir()];
  for (const id of ["first", "second"]) {
    cpSync(join(store, id), join(other, id), { recursive: true });
    rmSync(join(store, id), { recursive: true });
  }
  await seal(store);
  expect(readdirSync(join(store, "_catalog"))).not.toContain("uses");
  expect(await json("ls", store, "--used", "ship@2.md")).toMatchObject({ runs: [], unsearched: { length: 6 } });
  expect(await ids(store, "--used", "ship@2.md", "--sources", other)).toEqual(["ship"]);
  cpSync(other, store, { recursive: true });
  await expectAnswers(store);
  await seal(store);
  expect(await tableRows(store, "uses")).toContainEqual({
    ...{ run_id: "old", digest: digestOf(OLD) },
    ...{ retrieved: true, prompted: false, cited: true },
  });
  await expectAnswers(store);
});

test("with a catalog, only the runs that may have used the document are opened", async () => {
  const store = await filled();
  await seal(store);
  for (const id of ["ship", "first", "second"]) writeFileSync(join(store, id, "MANIFEST.json"), "damaged");
  rmSync(join(store, "ship", "receipts"), { recursive: true });
  expect(await json("ls", store, "--used", "refunds.md")).toEqual({ runs: expect.objectContaining({ length: 5 }) });
});

test("the other commands and openRuns take the filter, and erase leaves no row", async () => {
  const store = await filled();
  await seal(store);
  const opened = [];
  for await (const run of openRuns(store, { used: "refunds.md", as: "cited" })) opened.push(run.id);
  expect(opened).toEqual(["old"]);
  expect(await json("changes", store, "--used", "ship@2.md")).toEqual({ changes: [] });
  const stored = () =>
    (readdirSync(join(store, "_catalog"), { recursive: true }) as string[])
      .map((path) => join(store, "_catalog", path))
      .map((path) => (statSync(path).isFile() ? readFileSync(path, "latin1") : ""))
      .join();
  expect(stored()).toContain("ship@2.md");
  expect(stored()).not.toContain("Shipping");

  expect((await stagewire("erase", store, "--used", "ship@2.md", "--reason", "recalled")).code).toBe(0);
  expect((await tableRows(store, "uses")).map(({ run_id }) => run_id)).not.toContain("ship");
  expect(await json("ls", store, "--used", "refunds.md")).toEqual({ runs: expect.objectContaining({ length: 5 }) });
  await stagewire("erase", join(store, "first"), "--reason", "recalled");
  expect(stored()).not.toContain("ship@2.md");
  expect(await tableRows(store, "documents")).toMatchObject([{ run_id: "second" }]);
  const { runs, unsearched } = await json("ls", store, "--used", "refunds.md");
  expect(runs.map(({ id }) => id)).toEqual(["new", "card-2"]);
  expect(unsearched.map(({ id }) => id)).toEqual(expect.arrayContaining(["first", "card-1"]));
});

test.each([false, true])("a run that cannot be judged is named (sealed: %s)", async (isSealed) => {
  const store = tempDir();
  await ingest(store, "first", { "refunds.md": V1 });
  await query(store, "hidden", "A retrieved text that is withheld from the record.", { withhold: true });
  await query(store, "orphan", NEW, { from: await ingest(tempDir(), "elsewhere", { "refunds.md": V2 }) });
  if (isSealed) await seal(store);
  expect(await json("ls", store, "--used", "refunds.md")).toMatchObject({
    runs: [],
    unsearched: [{ id: "hidden" }, { id: "orphan", reason: expect.stringContaining("elsewhere") }],
  });
});

test("a mistyped filter says what is wrong", async () => {
  const store = await filled();
  expect(await stagewire("ls", store, "--used", "Refunds.md")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("letter case"),
  });
  const { stderr } = await stagewire("ls", store, "--used", "refunds.md@abcdef123456");
  expect(stderr).toContain('the version abcdef123456 of "refunds.md"');
  for (const flags of [
    ["--as", "cited"],
    ["--used", ""],
    ["--used", "refunds.md", "--as", "read"],
  ]) {
    expect((await stagewire("ls", store, ...flags)).code).toBe(2);
  }
});
