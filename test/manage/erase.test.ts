import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { parseMoment } from "../../src/cli/moment.js";
import { current, run, stage } from "../../src/entry/record.js";
import { erase, seal } from "../../src/entry/store.js";
import { openStore } from "../../src/read/locate.js";
import { verify } from "../../src/verify/verify.js";
import { stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { check, failures, killWhen, numbered, record, runsWith, snapshot, storeOf } from "./support.js";

const reason = "erasure request 7";

test("an erased run leaves only its marker, and verifies as NOT RUN with the reason", async () => {
  const dir = await storeOf("b");
  const { head } = await record(dir, "a");
  await seal(dir);
  expect(await stagewire("erase", join(dir, "a"), "--reason", reason)).toMatchObject({ code: 0 });

  expect(readdirSync(join(dir, "a"))).toEqual(["ERASED.json"]);
  expect((await (await openStore(dir)).ledger.batches())[1].tombstones).toEqual([
    { ended: expect.any(String), erased: "a", head, reason },
  ]);
  const alone = await verify(join(dir, "a"));
  expect(alone.summary.result).toBe("NOT-RUN");
  expect(alone.rows).toMatchObject([{ code: "run-erased", detail: expect.stringContaining(reason) }]);
  const whole = await check(dir);
  expect([whole.summary.result, runsWith(whole, "run-erased")]).toEqual(["PASS", ["a"]]);
});

test("unsealed, unclosed, broken and already deleted runs can be erased, and are never sealed after", async () => {
  const dir = await storeOf("deleted");
  await seal(dir);
  for (const id of ["unsealed", "unclosed", "broken"]) await record(dir, id);
  rmSync(join(dir, "deleted"), { recursive: true });
  rmSync(join(dir, "unclosed/MANIFEST.json"));
  writeFileSync(join(dir, "broken/MANIFEST.json"), "null");
  const ids = ["broken", "deleted", "unclosed", "unsealed"];
  await erase(dir, { ids, reason });
  expect(await seal(dir)).toMatchObject({ batches: [], broken: [], unclosed: [] });
  const report = await check(dir);
  expect([failures(report), runsWith(report, "run-erased")]).toEqual([[], ids]);
});

test("by age, it takes the runs that ended before the moment, and a dry run changes nothing", async () => {
  const dir = await storeOf("new", "undated");
  writeFileSync(join(dir, "undated/MANIFEST.json"), "{");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 91 * 86_400_000 });
  onTestFinished(() => void vi.useRealTimers());
  for (const id of ["old", "old-unclosed"]) await record(dir, id);
  vi.useRealTimers();
  rmSync(join(dir, "old-unclosed/MANIFEST.json"));

  const command = ["erase", dir, "--older-than", "90d", "--reason", reason, "--json"];
  const expected = { erased: ["old", "old-unclosed"], undated: ["undated"] };
  const before = snapshot(dir);
  expect(JSON.parse((await stagewire(...command, "--dry-run")).stdout)).toMatchObject(expected);
  expect(snapshot(dir)).toEqual(before);
  expect(JSON.parse((await stagewire(...command)).stdout)).toMatchObject(expected);
  expect(runsWith(await check(dir), "run-erased")).toEqual(expected.erased);
  expect(JSON.parse((await stagewire(...command)).stdout).erased).toEqual([]);
});

slowTest("an erasure that is killed is finished by repeating, with one tombstone for each run", async () => {
  const ids = numbered(60);
  const dir = await storeOf(...ids);
  const command = ["erase", dir, "--older-than", "0s", "--reason", reason];
  await killWhen(() => existsSync(join(dir, ids[0], "ERASED.json")), ...command);
  for (const failure of failures(await check(dir))) expect(failure).toMatch(/^erasure-unfinished/);
  await stagewire(...command);
  for (const id of ids) expect(readdirSync(join(dir, id))).toEqual(["ERASED.json"]);
  expect((await (await openStore(dir)).ledger.batches()).map(({ tombstones }) => tombstones.length)).toEqual([60]);
});

test("content that comes back fails until it is erased again", async () => {
  const dir = await storeOf("a");
  const backup = tempDir();
  cpSync(join(dir, "a"), backup, { recursive: true });
  await erase(dir, { ids: ["a"], reason });
  cpSync(backup, join(dir, "a"), { recursive: true });
  expect(failures(await check(dir))).toEqual(["erasure-unfinished a"]);
  rmSync(join(dir, "a/ERASED.json"));
  expect(failures(await check(dir))).toEqual(["erasure-unfinished a"]);
  writeFileSync(join(dir, "a/ERASED.json"), "{}");
  await erase(dir, { ids: ["a"], reason });
  expect(failures(await check(dir))).toEqual([]);
});

test("an eraser and a sealer at once leave one sound ledger", async () => {
  const dir = await storeOf(...numbered(10));
  const ids = numbered(5);
  const [sealed] = await Promise.all([seal(dir), erase(dir, { ids, reason }), erase(dir, { ids, reason: "another" })]);
  expect(sealed.broken).toEqual([]);
  const report = await check(dir);
  expect([failures(report), runsWith(report, "run-erased"), runsWith(report, "run-unsealed")]).toEqual([[], ids, []]);
});

test("links are removed, never followed", async () => {
  const [dir, outside] = [await storeOf("a"), await storeOf("b")];
  const before = snapshot(outside);
  symlinkSync(outside, join(dir, "a/linked"));
  symlinkSync(join(outside, "b/MANIFEST.json"), join(dir, "a/ERASED.json"));
  symlinkSync(join(outside, "b"), join(dir, "b"));
  await expect(erase(dir, { ids: ["b"], reason })).rejects.toThrow(/is a file or a link/);
  await erase(dir, { ids: ["a"], reason });
  await erase(dir, { before: new Date(), reason });
  expect(snapshot(outside)).toEqual(before);
  expect(Object.keys(snapshot(join(dir, "a")))).toEqual(["ERASED.json"]);
});

test("a run that cites an erased run still passes, with the citation NOT RUN", async () => {
  const dir = tempDir();
  const source = await record(dir, "ingest");
  const cite = stage("cite", () => current().from(source));
  await (await run({ dir, id: "query", stages: [cite] }, cite)).closed;
  const citation = async () => (await verify(join(dir, "query"))).rows.filter(({ name }) => name === "citations");
  expect(await citation()).toMatchObject([{ result: "PASS" }]);
  await erase(dir, { ids: ["ingest"], reason });
  expect(await citation()).toMatchObject([{ result: "NOT-RUN" }]);
  expect((await check(dir)).summary.result).toBe("PASS");
});

test("a mistake erases nothing", async () => {
  const dir = await storeOf("a");
  await seal(dir);
  mkdirSync(join(dir, "photos"));
  writeFileSync(join(dir, "photos/cat.jpg"), "");
  const before = snapshot(dir);
  for (const id of ["typo", "photos", "_ledger", "..", "a/receipts", ""]) {
    await expect(erase(dir, { ids: ["a", id], reason })).rejects.toMatchObject({ code: "no-run" });
  }
  for (const bad of [" ", "two\nlines", "x".repeat(501), "\ud800", undefined]) {
    await expect(erase(dir, { ids: ["a"], reason: bad! })).rejects.toThrow(/needs a reason/);
  }
  await expect(erase(dir, { before: new Date(Number.NaN), reason })).rejects.toMatchObject({ code: "bad-erasure" });
  for (const args of [[join(dir, "a")], [dir, "--reason", reason], [dir, "--reason", reason, "--older-than", "6m"]]) {
    expect(await stagewire("erase", ...args)).toMatchObject({ code: 2, stdout: "" });
  }
  expect(snapshot(dir)).toEqual(before);
});

test.each([
  ["90d", "2026-01-01T12:00:00.000Z"],
  [" 2 W", "2026-03-18T12:00:00.000Z"],
  ["30min", "2026-04-01T11:30:00.000Z"],
  ["7y", "2019-04-01T12:00:00.000Z"],
  ["2026-03-31", "2026-03-31T00:00:00.000Z"],
  ["2026-03-31 14:00", "2026-03-31T14:00:00.000Z"],
  ["2026-03-31t14:00:01.5+02:00", "2026-03-31T12:00:01.500Z"],
])("%j is the moment %s", (text, moment) => {
  expect(parseMoment("since", text, new Date("2026-04-01T12:00Z")).toISOString()).toBe(moment);
});

test.each(["", "90", "6m", "-1d", "2026-02-30", "2026-03-31T25:00", "03/04/2026", "999999y"])(
  "%j is no moment",
  (text) => {
    expect(() => parseMoment("since", text)).toThrow(/--since takes/);
  },
);
