import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { erase, seal } from "../../../src/entry/store.js";
import { folderReader } from "../../../src/files/folder-reader.js";
import { memoryReader } from "../../../src/files/memory-reader.js";
import { openStore } from "../../../src/read/locate.js";
import { isStore } from "../../../src/read/store.js";
import { verify } from "../../../src/verify/verify.js";
import { check, edit, failures, numbered, record, runsWith, snapshot, storeOf } from "../../manage/support.js";
import { stagewire, tempDir } from "../../support/project.js";
import { sampleOf } from "../../support/slow.js";

/** Batch 1 seals a and b, batch 2 seals c, batch 3 seals d. */
async function sealedStore() {
  const dir = await storeOf("a", "b");
  for (const id of ["c", "d"]) {
    await seal(dir);
    await record(dir, id);
  }
  await seal(dir);
  return dir;
}

const batch = (dir: string, number: number, file = "") => join(dir, `_ledger/0000000${number}`, file);
const listOf = (dir: string, number: number) =>
  batch(
    dir,
    number,
    readdirSync(batch(dir, number)).find((name) => /^[0-9a-f]{64}\.json$/.test(name)),
  );
const remove = (path: string) => rmSync(path, { recursive: true });
const backdate = (text: string) => text.replace(/"time":"\d{4}/, '"time":"2001');

async function append(dir: string, leaves: object) {
  const store = await openStore(dir);
  await store.ledger.append({ runs: [], tombstones: [], ...leaves });
}

const OTHER_HEAD = `sha256:${"0".repeat(64)}`;

test("a whole store passes, names its head, lists what is unsealed or unclosed, and is not changed", async () => {
  const dir = await sealedStore();
  const { head } = await seal(dir);
  for (const id of ["new", "open"]) await record(dir, id);
  remove(join(dir, "open/MANIFEST.json"));
  mkdirSync(join(dir, "stray"));
  const before = snapshot(dir);
  const { code, stdout } = await stagewire("verify", dir, "--json");
  const report = JSON.parse(stdout);
  expect([code, report.summary.result]).toEqual([0, "PASS"]);
  expect([runsWith(report, "run-unsealed"), runsWith(report, "run-unclosed")]).toEqual([["new"], ["open"]]);
  expect(runsWith(report, "batch-unanchored")).toHaveLength(1);
  expect(stdout).toContain(head);
  expect(snapshot(dir)).toEqual(before);
  expect(failures(await check(dir, { require: ["complete"] }))).toContain("run-unclosed open");
});

describe("verifying a store fails on", () => {
  const cases: [string, (dir: string) => unknown, string[]][] = [
    ["a deleted run", (dir) => remove(join(dir, "b")), ["run-deleted b"]],
    ["a deleted manifest", (dir) => remove(join(dir, "b/MANIFEST.json")), ["run-deleted b"]],
    ["a renamed run", (dir) => renameSync(join(dir, "b"), join(dir, "z")), ["run-deleted b"]],
    [
      "a run recorded again under its id",
      (dir) => {
        remove(join(dir, "b"));
        return record(dir, "b", "a better story");
      },
      ["run-rewritten b"],
    ],
    ["a missing first batch", (dir) => remove(batch(dir, 1)), ["batch-missing", "batch-missing a", "batch-missing b"]],
    [
      "a batch that is missing together with its runs",
      (dir) => [batch(dir, 2), join(dir, "c")].map(remove),
      ["batch-missing"],
    ],
    ["a removed last batch", (dir) => remove(batch(dir, 3)), ["batch-missing d"]],
    [
      "a removed ledger",
      (dir) => remove(join(dir, "_ledger")),
      ["a", "b", "c", "d"].map((id) => `batch-missing ${id}`),
    ],
    ["a missing list", (dir) => remove(listOf(dir, 3)), ["batch-missing"]],
    ["an edited list", (dir) => edit(listOf(dir, 1), (text) => text.replace('"b"', '"z"')), ["batch-altered"]],
    ["a backdated batch", (dir) => edit(batch(dir, 2, "BATCH.json"), backdate), ["batch-altered", "batch-altered c"]],
    ["a backdated last batch", (dir) => edit(batch(dir, 3, "BATCH.json"), backdate), ["batch-altered d"]],
    [
      "a leaf count that the list does not give",
      (dir) => edit(batch(dir, 3, "BATCH.json"), (text) => text.replace('"leaves":"1"', '"leaves":"2"')),
      ["batch-altered", "batch-altered d"],
    ],
    [
      "a statement saved with a line ending",
      (dir) => edit(batch(dir, 3, "BATCH.json"), (text) => `${text}\r\n`),
      ["batch-malformed", "batch-malformed d"],
    ],
    [
      "a batch under another number",
      (dir) => cpSync(batch(dir, 3), batch(dir, 4), { recursive: true }),
      ["batch-altered"],
    ],
    ["a run sealed twice", (dir) => append(dir, { runs: [{ id: "a", head: OTHER_HEAD }] }), ["ledger-conflict"]],
    [
      "a tombstone with another head",
      (dir) => append(dir, { tombstones: [{ erased: "a", head: OTHER_HEAD, reason: "x" }] }),
      ["ledger-conflict"],
    ],
    [
      "a run id that is a path",
      (dir) => append(dir, { runs: [{ id: "../a", head: OTHER_HEAD }] }),
      ["batch-malformed"],
    ],
    [
      "a made-up marker",
      (dir) => {
        remove(join(dir, "a"));
        mkdirSync(join(dir, "a"));
        writeFileSync(join(dir, "a/ERASED.json"), "{}");
      },
      ["erasure-forged a"],
    ],
    [
      "another run's marker",
      async (dir) => {
        await erase(dir, { ids: ["a"], reason: "asked" });
        remove(join(dir, "b"));
        cpSync(join(dir, "a"), join(dir, "b"), { recursive: true });
      },
      ["erasure-forged b"],
    ],
    [
      "a marker whose batch was removed",
      async (dir) => {
        await erase(dir, { ids: ["a"], reason: "asked" });
        remove(batch(dir, 4));
      },
      ["erasure-forged a"],
    ],
  ];
  test.each(sampleOf(cases, 3))("%s", async (_, tamper, expected) => {
    const dir = await sealedStore();
    await tamper(dir);
    expect(failures(await check(dir)).sort()).toEqual(expected);
  });

  test("a changed artifact, naming the run", async () => {
    const dir = await sealedStore();
    edit(
      join(dir, "c", Object.keys(snapshot(join(dir, "c"))).find((path) => path.startsWith("artifacts"))!),
      () => "x",
    );
    const { code, stdout } = await stagewire("verify", dir, "--json");
    expect([code, failures(JSON.parse(stdout))]).toEqual([1, [expect.stringMatching(/ c$/)]]);
  });
});

test("a ledger of a later format is NOT RUN, never PASS", async () => {
  const dir = await sealedStore();
  edit(batch(dir, 3, "BATCH.json"), (text) => text.replace("stagewire-batch/1", "stagewire-batch/2"));
  const report = await check(dir);
  expect([report.summary.result, runsWith(report, "ledger-version")]).toEqual(["NOT-RUN", [undefined, "d"]]);
});

test("the report names every run that is an exception", async () => {
  const dir = await storeOf(...numbered(25));
  const report = await check(dir, { require: ["signed"] });
  for (const code of ["run-unsealed", "signature-required", "unanchored"]) {
    expect(runsWith(report, code)).toEqual(numbered(25));
  }
});

test("a store is checked from memory as from disk", async () => {
  const dir = await sealedStore();
  const files = new Map(Object.keys(snapshot(dir)).map((path) => [path, readFileSync(join(dir, path))]));
  expect(await verify(memoryReader(files))).toEqual(await check(dir));
});

test("a folder is a store if it holds a run or a ledger", async () => {
  const dir = await storeOf("a");
  const answers = [dir, join(dir, "a"), tempDir()].map(async (path) => isStore(folderReader(path)));
  expect(await Promise.all(answers)).toEqual([true, false, false]);
});

test("a run laid over a store hides nothing, and does not pass", async () => {
  const dir = await sealedStore();
  cpSync(join(dir, "a"), dir, { recursive: true });
  expect((await verify(dir)).summary.result).toBe("NOT-RUN");
  remove(join(dir, "b"));
  expect(failures(await verify(dir))).toEqual(["run-deleted b"]);
});
