// What `erase` leaves alone, and what it must not trip over.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { run, stage } from "../../src/entry/record.js";
import { erase, seal } from "../../src/entry/store.js";
import { verify } from "../../src/entry/verify.js";
import { addNumbered } from "../../src/files/numbered.js";
import { openStore } from "../../src/read/locate.js";
import { stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { setClock } from "../verify/policy/support.js";
import { failures, numbered, record, storeOf } from "./support.js";

test("a policy keeps held and young runs, so that the store then passes it", async () => {
  const dir = tempDir();
  for (const [id, time] of Object.entries({ held: "2026-01-01", old: "2026-01-01", young: "2026-06-01" })) {
    setClock(time);
    await record(dir, id);
  }
  setClock("2026-10-01");
  const policy = join(tempDir(), "policy.yaml");
  writeFileSync(policy, "minRetention: 184d\nhold: [held]");
  const erasing = (...args: string[]) => stagewire("erase", ...args, "--policy", policy, "--reason", "retention");

  const sweep = await erasing(dir, "--older-than", "90d", "--json");
  expect(sweep.code).toBe(0);
  expect(JSON.parse(sweep.stdout)).toMatchObject({
    erased: ["old"],
    kept: [
      { id: "held", cause: "hold" },
      { id: "young", cause: "minRetention" },
    ],
  });
  expect(await erasing(join(dir, "young"))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("keeps runs for 184d"),
  });
  expect((await stagewire("verify", dir, "--policy", policy)).code).toBe(0);
});

test.each([false, true])("a run that is still being written is kept until it closes (packed: %s)", async (packed) => {
  const dir = tempDir();
  const say = stage("say", (text: string) => text);
  const erasing = () => erase(dir, { ids: ["open"], reason: "request 17" });
  const { value, closed } = await run({ dir, id: "open", packed, stages: [say] }, async () => {
    say("first");
    return erasing().finally(() => say("second"));
  });
  await closed;
  expect(value).toMatchObject({ erased: [], kept: [{ id: "open", cause: "open" }], head: null });
  expect((await erasing()).erased).toEqual(["open"]);
  expect(failures(await verify(dir))).toEqual([]);
});

test("an open run of another host is kept until it has been silent for an hour", async () => {
  const dir = tempDir();
  const say = stage("say", () => readFileSync(join(dir, "far/OPEN.jsonl"), "utf8"));
  const { value, closed } = await run({ dir, id: "far", stages: [say] }, say);
  await closed;
  rmSync(join(dir, "far/MANIFEST.json"));
  writeFileSync(join(dir, "far/OPEN.jsonl"), value.replace(/"host":"[^"]*"/, '"host":"another"'));
  expect((await erase(dir, { ids: ["far"], reason: "asked" })).kept).toMatchObject([{ cause: "open" }]);
  setClock(Date.now() + 3_700_000);
  expect((await erase(dir, { ids: ["far"], reason: "asked" })).erased).toEqual(["far"]);
});

test.each(["before", "after"])("a proof written just %s an erasure is not left in the erased run", async (when) => {
  const dir = await storeOf("a");
  const store = (await openStore(dir)).run("a").files;
  const erasing = () => erase(dir, { ids: ["a"], reason: "asked" });
  async function create(path, content) {
    if (when === "after") return erasing().then(() => store.create(path, content));
    await erasing();
    throw Object.assign(new Error("the draft was swept away"), { code: "ENOENT" });
  }
  await expect(addNumbered({ ...store, create }, "anchors", Buffer.from("{}"))).rejects.toThrow("erased meanwhile");
  expect(readdirSync(join(dir, "a"))).toEqual(["ERASED.json"]);
});

slowTest("an erasure during a seal disturbs neither", async () => {
  const ids = numbered(40);
  const dir = await storeOf(...ids);
  let erasing: Promise<unknown> | undefined;
  let calls = 0;
  // Once every run is examined, and the first proof is written.
  const onProgress = () => {
    if (++calls > ids.length) erasing ??= erase(dir, { ids, reason: "asked" });
  };
  await seal(dir, { onProgress });
  await erasing;
  const report = await verify(dir);
  expect([failures(report), report.totals.erased]).toEqual([[], 40]);
});

test.each([
  ["asked by someone@example.org", true],
  ["call +44 20 7946 0958", true],
  ["request 4711", false],
])("the reason %j is warned of: %s", async (reason, warned) => {
  const { stderr } = await stagewire("erase", join(await storeOf("a"), "a"), "--reason", reason, "--dry-run");
  expect(stderr.includes("personal data")).toBe(warned);
});
