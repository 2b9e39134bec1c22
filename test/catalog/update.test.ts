import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { updateCatalog } from "../../src/catalog/update.js";
import { current, stage } from "../../src/entry/record.js";
import { erase, seal } from "../../src/entry/store.js";
import { openStore } from "../../src/read/locate.js";
import { Store } from "../../src/read/store.js";
import { stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { counts, ids, json, modelStage, note, record, tableFiles, tableRows } from "./support.js";

const catalog = (store: string) => join(store, "_catalog");

/** Each run is sealed in a batch of its own. */
async function storeOf(count: number) {
  const [store, ask] = [tempDir(), await modelStage()];
  for (let n = 0; n < count; n++) {
    await record(store, `run-${n}`, () => ask("gpt-4o", { ...counts(10, 1), text: "the answer" }), {
      tags: { user: `user-${n % 2}` },
    });
    await seal(store);
  }
  return store;
}

function copyOf(store: string) {
  const copy = tempDir();
  cpSync(store, copy, { recursive: true });
  return copy;
}

function uncatalogued(store: string) {
  const copy = copyOf(store);
  rmSync(catalog(copy), { recursive: true });
  return copy;
}

const QUESTIONS = [
  ["usage", "--by", "tag:user"],
  ["ls", "--tag", "user=user-0"],
  ["ls", "--model", "gpt-4o", "--limit", "2", "--newest-first"],
  ["ls", "--limit", "99"],
];
const answers = (store: string) => Promise.all(QUESTIONS.map(([command, ...flags]) => json(command, store, ...flags)));

async function expectEachOnce(store: string, runs: number[]) {
  for (const [table, column] of [
    ["runs", "id"],
    ["stages", "run_id"],
    ["calls", "run_id"],
  ]) {
    const rows = (await tableRows(store, table)).filter(({ stage }) => stage !== "stagewire.close");
    expect(rows.map((row) => row[column]).sort()).toEqual(runs.map((n) => `run-${n}`).sort());
  }
}

/** A store whose `method` fails from its `from`th change on. */
async function failing(location: string, methods: string[], error: Error, from = 0) {
  const store = (await openStore(location)).files;
  let changes = 0;
  const failingMethod = (name: string) => [
    name,
    (...args) => (changes++ < from ? store[name](...args) : Promise.reject(error)),
  ];
  return new Store({ ...store, ...Object.fromEntries(methods.map(failingMethod)) });
}

test("seal writes the three tables by day, without prompts or answers", async () => {
  const store = await storeOf(1);
  const [[run], [call]] = [await tableRows(store, "runs"), await tableRows(store, "calls")];
  expect(run).toMatchObject({
    id: "run-0",
    batch: 1,
    outcome: "ok",
    tags: '{"user":"user-0"}',
    started: expect.any(Date),
  });
  expect(call).toMatchObject({
    run_id: "run-0",
    node: "ask",
    status: 200,
    model: "gpt-4o",
    input_tokens: 10,
    output_tokens: 1,
  });
  expect(tableFiles(store, "runs")[0]).toContain(`day=${run.started.toISOString().slice(0, 10)}`);
  expect(JSON.stringify([run, call, await tableRows(store, "stages")])).not.toContain("the answer");
  expect((await stagewire("verify", store)).code).toBe(0);
});

slowTest(
  "small files are merged, by rival sealers of an old store too, but not where they cannot be deleted",
  async () => {
    const store = await storeOf(9);
    expect(tableFiles(store, "calls").length).toBeLessThan(9);
    await expectEachOnce(store, [0, 1, 2, 3, 4, 5, 6, 7, 8]);

    const old = uncatalogued(store);
    await Promise.all([seal(old), seal(old), seal(old, { reindex: true })]);
    await expectEachOnce(old, [0, 1, 2, 3, 4, 5, 6, 7, 8]);

    const locked = uncatalogued(store);
    const denied = await failing(locked, ["remove"], Object.assign(new Error("Denied"), { code: "store-refused" }));
    await Promise.all([updateCatalog(denied), updateCatalog(denied)]);
    expect(tableFiles(locked, "calls")).toHaveLength(9);
    await expectEachOnce(locked, [0, 1, 2, 3, 4, 5, 6, 7, 8]);
    await expect(updateCatalog(denied, { reindex: true })).rejects.toThrow("right to delete");
  },
);

slowTest(
  "killed at any write or delete of an erasure's step, no answer changes, and the next seal tidies up",
  async () => {
    const store = await storeOf(2);
    for (const id of ["run-2", "run-3"])
      await record(store, id, async () => (await modelStage())("gpt-4o", counts(1, 1)));
    const before = copyOf(store);
    await seal(store);
    await erase(store, { ids: ["run-2"], reason: "asked" });
    const bare = uncatalogued(store);
    const expected = await json("usage", bare);
    for (let changes = 0, killed = true; killed; changes++) {
      const copy = copyOf(bare);
      cpSync(catalog(before), catalog(copy), { recursive: true });
      killed = await updateCatalog(await failing(copy, ["create", "remove"], new Error("Killed"), changes)).then(
        () => false,
        () => true,
      );
      expect(await json("usage", copy)).toEqual(expected);
      await seal(copy);
      await expectEachOnce(copy, [0, 1, 3]);
    }
  },
);

test.each([
  ["a file is lost", (store: string) => rmSync(tableFiles(store, "calls")[0])],
  ["a file is cut short", (store: string) => writeFileSync(tableFiles(store, "runs")[0], "PAR1")],
  [
    "a file is doubled",
    (store: string) => cpSync(tableFiles(store, "calls")[0], `${tableFiles(store, "calls")[0]} copy.parquet`),
  ],
  ["the contents are lost", (store: string) => rmSync(join(catalog(store), "contents"), { recursive: true })],
])("when %s, answers stay and seal mends it", async (_, damage) => {
  const store = await storeOf(2);
  const expected = await answers(store);
  damage(store);
  expect(await answers(store)).toEqual(expected);
  await seal(store);
  await expectEachOnce(store, [0, 1]);
});

test("an altered file is not believed, and --reindex replaces it", async () => {
  const store = await storeOf(1);
  const [file] = tableFiles(store, "runs");
  writeFileSync(file, readFileSync(file, "latin1").replaceAll("user-0", "user-9"), "latin1");
  expect(await ids(store, "--tag", "user=user-0")).toEqual(["run-0"]);
  await stagewire("seal", store, "--reindex");
  expect(await tableRows(store, "runs")).toMatchObject([{ tags: '{"user":"user-0"}' }]);
});

test("a run that is deleted, before or after it is catalogued, gives the answers of a store without a catalog", async () => {
  const store = await storeOf(3);
  rmSync(join(store, "run-0"), { recursive: true });
  const expected = await answers(uncatalogued(store));
  expect(await answers(store)).toEqual(expected);
  await seal(store, { reindex: true });
  expect(await answers(store)).toEqual(expected);
});

test("erase --tag removes a user's runs and rows, and names the runs that cite them", async () => {
  const store = await storeOf(3);
  await record(
    store,
    "follow-up",
    stage("follow", () => current().from({ id: "run-2" })),
  );
  await record(store, "unsealed", undefined, { tags: { user: "user-0" } });
  const flags = [store, "--tag", "user=user-0", "--reason", "asked"];
  const expected = { erased: ["run-0", "run-2", "unsealed"], citing: [{ id: "follow-up", cites: ["run-2"] }] };
  expect(await json("erase", ...flags, "--dry-run")).toMatchObject(expected);
  await expectEachOnce(store, [0, 1, 2]);
  expect((await stagewire("erase", ...flags)).stdout).toMatch(/Erased 3 runs.*follow-up cites run-2/s);
  await expectEachOnce(store, [1]);
  expect(await ids(store, "--state", "erased")).toEqual(expected.erased);
  expect((await json("erase", ...flags)).erased).toEqual([]);
});

test("erase --grep keeps the runs that it could not search, and says so", async () => {
  const store = tempDir();
  await record(store, "found", () => note("Ada Lovelace"));
  await record(store, "broken", () => note("Ada Lovelace"));
  await record(store, "other");
  writeFileSync(join(store, "broken", "MANIFEST.json"), "{");
  expect(await json("erase", store, "--grep", "lovelace", "--reason", "asked")).toMatchObject({
    erased: ["found"],
    unsearched: [{ id: "broken" }],
  });
  expect(existsSync(catalog(store))).toBe(false);
  await expect(erase(store, { filters: {}, reason: "all" })).rejects.toMatchObject({ code: "bad-erasure" });
});

test("an erasure by tag that was killed after its tombstones is finished by repeating it", async () => {
  const store = await storeOf(2);
  const before = copyOf(store);
  const request = { filters: { tags: { user: "user-0" } }, reason: "asked" };
  await erase(store, request);
  cpSync(join(store, "_ledger"), join(before, "_ledger"), { recursive: true });
  expect((await erase(before, request)).erased).toEqual(["run-0"]);
  expect(existsSync(join(before, "run-0", "MANIFEST.json"))).toBe(false);
  await expectEachOnce(before, [1]);
});

test("with --older-than, a run must also pass the filters", async () => {
  const store = await storeOf(2);
  const erased = async (age: string) =>
    (await json("erase", store, "--older-than", age, "--tag", "user=user-1", "--reason", "old")).erased;
  expect([await erased("1d"), await erased("0s")]).toEqual([[], ["run-1"]]);
});

test("a catalog that cannot be written does not keep runs from being sealed", async () => {
  const store = tempDir();
  await record(store, "a");
  writeFileSync(catalog(store), "");
  const expected = {
    code: 0,
    stdout: expect.stringContaining("Sealed 1 run"),
    stderr: expect.stringContaining("catalog is behind"),
  };
  expect(await stagewire("seal", store)).toMatchObject(expected);
});
