import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { seal } from "../../src/entry/store.js";
import { openStore } from "../../src/read/locate.js";
import { stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { check, edit, endOf, failures, killWhen, numbered, record, runsWith, snapshot, storeOf } from "./support.js";

const sha256 = (...parts: (string | Buffer)[]) =>
  parts.reduce((h, part) => h.update(part), createHash("sha256")).digest();
const written = (hash: Buffer) => `sha256:${hash.toString("hex")}`;

test("a batch states its runs, their R5 root, their count and the batch before", async () => {
  const dir = tempDir();
  const runs = [];
  for (const id of ["a", "b", "c"]) runs.push({ head: (await record(dir, id)).head, id });
  await seal(dir);
  await record(dir, "d");
  const result = await seal(dir);

  const [first, second] = [1, 2].map((n) => readFileSync(join(dir, `_ledger/0000000${n}/BATCH.json`), "utf8"));
  const [a, b, c] = runs.map((run) => sha256(JSON.stringify(run)));
  const dated = runs.map((run) => ({ ended: endOf(dir, run.id), ...run }));
  const list = JSON.stringify({ format: "stagewire-batch-list/2", runs: dated, tombstones: [] });
  expect(JSON.parse(first)).toEqual({
    format: "stagewire-batch/1",
    leaves: "3",
    list: written(sha256(list)),
    number: "1",
    odd_leaf: "promote",
    prev: null,
    root: written(sha256(sha256(a, b), c)),
    time: expect.any(String),
  });
  expect(readFileSync(join(dir, `_ledger/00000001/${sha256(list).toString("hex")}.json`), "utf8")).toBe(list);
  expect(JSON.parse(second).prev).toBe(written(sha256(first)));
  expect(result).toMatchObject({ head: written(sha256(second)), batches: [{ number: 2, runs: 1 }] });
});

test("sealing only adds files, and sealing again adds none", async () => {
  const dir = await storeOf("a", "b");
  const before = snapshot(dir);
  const { head } = await seal(dir);
  const after = snapshot(dir);
  expect(after).toMatchObject(before);
  expect(Object.keys(after).filter((path) => !path.includes("_catalog"))).toHaveLength(
    Object.keys(before).length + 4 + 2,
  );
  expect(await stagewire("seal", dir)).toMatchObject({ code: 0, stdout: `Nothing to seal.\nLedger head: ${head}\n` });
  expect(snapshot(dir)).toEqual(after);
});

test("unclosed and broken runs are named and left out, strays are ignored, and the rest are sealed", async () => {
  const dir = await storeOf("good", "open", "torn", "tampered");
  rmSync(join(dir, "open/MANIFEST.json"));
  writeFileSync(join(dir, "torn/MANIFEST.json"), "{");
  edit(join(dir, "tampered/receipts", readdirSync(join(dir, "tampered/receipts"))[0]), (text) => `${text}\n`);
  cpSync(join(dir, "good"), join(dir, "good copy"), { recursive: true });
  writeFileSync(join(dir, "README"), "");
  for (const name of ["empty", ".git", "lost+found"]) mkdirSync(join(dir, name));
  symlinkSync(join(dir, "good"), join(dir, "latest"));

  const { code, stdout } = await stagewire("seal", dir, "--json");
  const result = JSON.parse(stdout);
  expect(code).toBe(1);
  expect(result.unclosed).toEqual(["open"]);
  expect(result.broken.map(({ id }) => id)).toEqual(["good copy", "tampered", "torn"]);
  expect(result.broken[0].reason).toMatch(/holds run good/);
  expect((await (await openStore(dir)).ledger.batches()).flatMap(({ runs }) => runs.map(({ id }) => id))).toEqual([
    "good",
  ]);
});

test("a run whose proof cannot be written does not hold up the others", async () => {
  const dir = await storeOf("a", "b");
  await seal(dir);
  for (const id of ["a", "b"]) rmSync(join(dir, id, "anchors"), { recursive: true });
  const outside = tempDir();
  symlinkSync(outside, join(dir, "a/anchors"));
  expect(await seal(dir)).toMatchObject({ restored: 1, broken: [{ id: "a" }] });
  expect(readdirSync(outside)).toEqual([]);
});

test("a sealer killed before its statement leaves no batch, and the next one goes on", async () => {
  const dir = await storeOf("a");
  await seal(dir);
  rmSync(join(dir, "_ledger/00000001/BATCH.json"));
  rmSync(join(dir, "a/anchors"), { recursive: true });
  expect(runsWith(await check(dir), "run-unsealed")).toEqual(["a"]);
  await record(dir, "b");
  expect((await seal(dir)).batches).toMatchObject([{ number: 1, runs: 2 }]);
  expect(failures(await check(dir))).toEqual([]);
});

slowTest("a sealer killed among its proofs is healed by repeating", async () => {
  const ids = numbered(100);
  const dir = await storeOf(...ids);
  await killWhen(() => existsSync(join(dir, "_ledger/00000001/BATCH.json")), "seal", dir);
  expect(failures(await check(dir))).toEqual([]);
  await record(dir, "later");
  expect((await seal(dir)).batches).toMatchObject([{ number: 2, runs: 1 }]);
  for (const id of ids) expect(readdirSync(join(dir, id, "anchors"))).toEqual(["1.json"]);
  expect(failures(await check(dir))).toEqual([]);
});

test("a proof lost from an earlier batch is reported, and restored byte for byte", async () => {
  const dir = await storeOf("a");
  await seal(dir);
  await record(dir, "b");
  await seal(dir);
  const whole = snapshot(dir);
  rmSync(join(dir, "a/anchors"), { recursive: true });
  expect(runsWith(await check(dir), "inclusion-missing")).toEqual(["a"]);
  expect((await seal(dir, { restoreProofs: true })).restored).toBe(1);
  expect(snapshot(dir)).toEqual(whole);
});

test("sealers at once put each run in one batch", async () => {
  const ids = numbered(20);
  const dir = await storeOf(...ids);
  const results = await Promise.all([seal(dir), seal(dir), seal(dir)]);
  const ledger = await (await openStore(dir)).ledger.batches();
  expect(ledger.map(({ runs }) => runs.map(({ id }) => id))).toEqual([ids]);
  for (const result of results) expect(result).toMatchObject({ head: ledger[0].digest, broken: [] });
  for (const id of ids) expect(readdirSync(join(dir, id, "anchors"))).toEqual(["1.json"]);
});

test("the loser of a race adds no batch and leaves no list", async () => {
  const dir = await storeOf("a");
  const { ledger } = await openStore(dir);
  expect(await ledger.head()).toBeUndefined();
  const { head } = await seal(dir);
  const before = snapshot(dir);
  const rival = { runs: [{ id: "b", head: head! }], tombstones: [] };
  expect(await ledger.append(rival)).toBeUndefined();
  expect([(await ledger.head())?.digest, await ledger.has("a")]).toEqual([head, true]);
  expect(snapshot(dir)).toEqual(before);
});

test("sealing does not paper over a removed batch or a deleted run", async () => {
  const dir = await storeOf("a", "b");
  await seal(dir);
  rmSync(join(dir, "b"), { recursive: true });
  await seal(dir);
  expect(existsSync(join(dir, "b"))).toBe(false);
  rmSync(join(dir, "_ledger"), { recursive: true });
  expect(await seal(dir)).toMatchObject({
    batches: [],
    broken: [{ id: "a", reason: expect.stringMatching(/sealed before/) }],
  });
});

test("a broken ledger is not added to", async () => {
  const dir = await storeOf("a");
  await seal(dir);
  edit(join(dir, "_ledger/00000001/BATCH.json"), (text) => `${text}\n`);
  await record(dir, "b");
  expect(await stagewire("seal", dir)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/ledger cannot be used/),
  });
  expect(readdirSync(join(dir, "_ledger"))).toEqual(["00000001"]);
});

test("a run's folder or a missing one is not taken for a store", async () => {
  const dir = await storeOf("a");
  await expect(seal(join(dir, "a"))).rejects.toThrow(/is one run/);
  await expect(seal(join(dir, "nowhere"))).rejects.toMatchObject({ code: "no-store" });
});
