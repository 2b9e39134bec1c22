import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listChanges, openRun } from "../../src/entry/read.js";
import { current, stage } from "../../src/entry/record.js";
import { seal } from "../../src/entry/store.js";
import { stagewire, tempDir } from "../support/project.js";
import { json, modelStage, record, tableRows } from "./support.js";

const search = (version: string, config: object, id = "index") =>
  stage("search", () => "found", { instrument: { id, version, config } });

/** Records one run for each function, as r0, r1 and so on. */
async function storeOf(fns: (() => unknown)[], dir = tempDir()) {
  for (const [n, fn] of fns.entries()) await record(dir, `r${n}`, fn, { tags: { half: n % 2 ? "odd" : "even" } });
  return dir;
}

const brief = (changes) => changes.map(({ what, from, to, before, after }) => [what, from, to, before, after]);

test("lists each new value once, with its pair of runs, with and without a catalog", async () => {
  const dir = await storeOf([
    search("1", { k: 5, mode: "a" }),
    search("1", { mode: "a", k: 5 }),
    search("9", { k: 9 }, "another"),
    search("1", { k: 3, mode: "a" }),
    search("1", { k: 5, mode: "a" }),
    search("2", { k: 3, mode: "a" }),
  ]);
  const expected = [
    ["config", { k: 5, mode: "a" }, { k: 3, mode: "a" }, "r1", "r3"],
    ["version", "1", "2", "r4", "r5"],
  ];
  expect(brief((await json("changes", dir)).changes)).toEqual(expected);
  await seal(dir);
  expect(brief(await listChanges(dir))).toEqual(expected);
  expect(await listChanges(dir, { tags: { half: "even" } })).toEqual([]);
  expect(await tableRows(dir, "stages")).toContainEqual(
    expect.objectContaining({ run_id: "r5", version: "2", config: '{"k":3,"mode":"a"}' }),
  );
});

test("sees changed code, and compares no two calls of one run", async () => {
  const both = () => [search("1", { k: 1 })(), search("1", { k: 2 })()];
  const dir = await storeOf([stage("plain", () => 1), both, both, stage("plain", () => 2)]);
  expect(await listChanges(dir)).toMatchObject([{ stage: "plain", what: "code", before: "r0", after: "r3" }]);
  expect(await listChanges(dir, { stage: "search" })).toEqual([]);
});

test("goes by the model that the vendor's answer named, for each requested model", async () => {
  const ask = await modelStage();
  const dir = await storeOf([
    () => ask("big", { model: "big-1" }),
    () => ask("small", { model: "small-1" }),
    () => ask("big", "broke off"),
    () => ask("big", { model: "big-2" }),
  ]);
  expect(brief(await listChanges(dir))).toEqual([["model", "big-1", "big-2", "r0", "r3"]]);
});

test("each line ends with the diff command, quoted for a shell", async () => {
  const dir = await storeOf([search("1", { k: 5 }), search("1", { k: 3 })], join(tempDir(), "my runs"));
  const { stdout } = await stagewire("changes", dir);
  expect(stdout).toContain(`search (index)  config  k 5 → 3  stagewire diff '${dir}/r0' '${dir}/r1'\n`);
});

test("a catalog of the first format is passed over, and the next seal builds it again", async () => {
  const dir = await storeOf([search("1", {}), search("2", {})]);
  await seal(dir);
  const contents = () => join(dir, "_catalog/contents", readdirSync(join(dir, "_catalog/contents"))[0]);
  writeFileSync(contents(), readFileSync(contents(), "utf8").replace("catalog/2", "catalog/1"));
  expect(await listChanges(dir)).toHaveLength(1);
  await seal(dir);
  expect(readFileSync(contents(), "utf8")).toContain("catalog/2");
  expect(await tableRows(dir, "runs")).toHaveLength(2);
});

test("a recorded stage gives its instrument, trust classes and citations", async () => {
  const dir = tempDir();
  const ingest = await record(dir, "ingest");
  const find = stage("find", (_: string) => current().from(ingest) ?? "found", {
    instrument: { id: "index", version: "1", config: { k: 3, only: new Set(["a"]) } },
    inputs: ["externally-sourced"],
    output: "operator-authored",
  });
  await record(dir, "query", () => find("why"));
  expect((await openRun(join(dir, "query"))).stages[0]).toMatchObject({
    instrument: { id: "index", version: "1", config: { k: 3, only: new Set(["a"]) } },
    trust: { inputs: ["externally-sourced"], outputs: ["operator-authored"] },
    cites: [{ id: "ingest", head: ingest.head }],
  });
});
