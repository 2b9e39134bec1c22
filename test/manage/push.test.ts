import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { run, stage } from "../../src/entry/record.js";
import { erase, push, pushTo, seal } from "../../src/entry/store.js";
import { stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { check, edit, failures, killWhen, numbered, record, runsWith, snapshot, storeOf } from "./support.js";

const double = stage("double", (n: number) => n * 2);

test("closed runs arrive byte for byte, and a second push sends nothing", async () => {
  const [local, shared] = [await storeOf("a", "b", "open"), join(tempDir(), "new/store")];
  rmSync(join(local, "open/MANIFEST.json"));
  expect(await push(join(local, "a"), shared)).toMatchObject({ pushed: ["a"] });
  expect(await push(local, shared)).toEqual({ pushed: ["b"], present: 1, unclosed: ["open"], erased: [], failed: [] });
  rmSync(join(local, "open"), { recursive: true });
  expect(snapshot(shared)).toEqual(snapshot(local));
  expect(await stagewire("push", local, shared)).toMatchObject({
    code: 0,
    stdout: "Pushed 0 runs; 2 were already there.\n",
  });
});

slowTest("a push that is killed leaves no manifest before its files, and resumes", async () => {
  const [local, shared] = [await storeOf(...numbered(30)), tempDir()];
  await killWhen(() => existsSync(join(shared, "run-0005/receipts")), "push", local, shared);
  expect(failures(await check(shared))).toEqual([]);
  expect((await push(local, shared)).failed).toEqual([]);
  expect(snapshot(shared)).toMatchObject(snapshot(local));
});

test("a file that cannot be sent keeps the manifest back", async () => {
  const [local, shared] = [await storeOf("a"), tempDir()];
  mkdirSync(join(shared, "a"));
  writeFileSync(join(shared, "a/artifacts"), "in the way");
  expect((await push(local, shared)).failed).toMatchObject([{ id: "a" }]);
  expect(runsWith(await check(shared), "run-unclosed")).toEqual(["a"]);
});

test.each(["whole", "half pushed"])(
  "another run of the same id, %s, is a conflict and is left as it is",
  async (state) => {
    const [local, shared] = [await storeOf("a", "b"), tempDir()];
    await record(shared, "a", "a different input");
    if (state !== "whole") rmSync(join(shared, "a/MANIFEST.json"));
    const theirs = snapshot(join(shared, "a"));
    const { code, stdout } = await stagewire("push", local, shared);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/Pushed 1 run\.[\s\S]*a: .* with other bytes/)]);
    expect(snapshot(join(shared, "a"))).toEqual(theirs);
  },
);

test("a pushed file that has changed since is a conflict", async () => {
  const [local, shared] = [await storeOf("a"), tempDir()];
  await push(local, shared);
  edit(join(shared, "a/receipts", readdirSync(join(shared, "a/receipts"))[0]), (text) => `${text} `);
  expect((await push(local, shared)).failed).toMatchObject([{ id: "a" }]);
});

test("anchors added later take the store's next number, and local inclusion proofs stay at home", async () => {
  const [local, shared] = [await storeOf("a"), tempDir()];
  await push(local, shared);
  await seal(shared);
  mkdirSync(join(local, "a/anchors"));
  const anchor = JSON.stringify({
    ...JSON.parse(readFileSync(join(shared, "a/anchors/1.json"), "utf8")),
    method: "other",
  });
  writeFileSync(join(local, "a/anchors/1.json"), anchor);
  await seal(local);

  expect((await push(local, shared)).pushed).toEqual(["a"]);
  expect((await push(local, shared)).present).toBe(1);
  expect(readdirSync(join(shared, "a/anchors"))).toEqual(["1.json", "2.json"]);
  expect(readFileSync(join(shared, "a/anchors/2.json"), "utf8")).toBe(anchor);
  expect(failures(await check(shared))).toEqual([]);
});

test("a push does not bring back an erased run, even one whose marker is gone", async () => {
  const [local, shared] = [await storeOf("a", "b"), tempDir()];
  await push(local, shared);
  await erase(shared, { ids: ["a", "b"], reason: "asked" });
  rmSync(join(shared, "b"), { recursive: true });
  await record(local, "c");
  await erase(local, { ids: ["c"], reason: "asked" });
  const before = snapshot(shared);
  expect(await push(local, shared)).toMatchObject({ pushed: [], erased: ["a", "b", "c"] });
  await expect(pushTo(shared)({ id: "a", dir: join(local, "a") })).rejects.toThrow(/was erased/);
  expect(snapshot(shared)).toEqual(before);
});

test("a link in a run does not ship the file that it points to", async () => {
  const [local, shared, outside] = [await storeOf("a"), tempDir(), tempDir()];
  writeFileSync(join(outside, "private"), "private");
  symlinkSync(join(outside, "private"), join(local, "a/notes"));
  expect((await push(local, shared)).failed).toMatchObject([{ id: "a", reason: expect.stringMatching(/link/) }]);
  expect(snapshot(shared)).toEqual({});
});

test("the run option ships a run as it closes", async () => {
  const [dir, shared] = [tempDir(), tempDir()];
  const { closed } = await run({ dir, input: 2, stages: [double], push: pushTo(shared) }, double);
  expect((await closed).error).toBeUndefined();
  expect(snapshot(shared)).toEqual(snapshot(dir));
});

test("if the run option fails, the run stays for a later push", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const [dir, shared] = [tempDir(), join(tempDir(), "mount")];
  writeFileSync(shared, "not a folder yet");
  const { id, value, closed } = await run({ dir, input: 2, stages: [double], push: pushTo(shared) }, double);
  expect([value, (await closed).error]).toEqual([4, expect.any(Error)]);
  rmSync(shared);
  expect((await push(dir, shared)).pushed).toEqual([id]);
});

test("a mistyped location fails at once", () => {
  expect(() => pushTo("s3:/bucket")).toThrow(/neither a folder nor/);
  expect(() => pushTo(undefined!)).toThrow(/neither a folder nor/);
});
