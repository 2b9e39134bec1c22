// Runs that lie in a store where no listing shows them.
import { EventEmitter, once } from "node:events";
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { run, stage } from "../../src/entry/record.js";
import { erase, seal } from "../../src/entry/store.js";
import { stagewire, tempDir } from "../support/project.js";
import { snapshot, storeOf } from "./support.js";

const reason = "erasure request 7";
const echo = stage("echo", (text) => text);

async function storeWith(user: string, packed: boolean) {
  const dir = tempDir();
  await (await run({ dir, id: "a", input: user, tags: { user, team: "x" }, packed, stages: [echo] }, echo)).closed;
  return dir;
}

async function storeWithSharedId() {
  const dir = await storeWith("adeline", false);
  await seal(dir);
  cpSync(await storeWith("roberto", true), dir, { recursive: true });
  return dir;
}

test.each(["adeline", "roberto"])(
  "an id that two runs share is reported and kept, if only that of %s matches",
  async (user) => {
    const dir = await storeWithSharedId();
    const before = snapshot(dir);
    for (const filter of [`--tag=user=${user}`, `--grep=${user}`]) {
      const result = await stagewire("erase", dir, filter, "--reason", reason);
      expect(result).toMatchObject({ code: 2, stdout: expect.stringContaining("a.tar.br holds another run") });
    }
    expect(snapshot(dir)).toEqual(before);
  },
);

test("two runs of one id are no doubt if neither matches, or both do", async () => {
  const dir = await storeWithSharedId();
  expect(await erase(dir, { filters: { tags: { user: "eve" } }, reason })).toMatchObject({
    erased: [],
    unsearched: [],
  });
  expect(await erase(dir, { filters: { tags: { team: "x" } }, reason })).toMatchObject({
    erased: ["a"],
    unsearched: [],
  });
  expect(existsSync(join(dir, "a.tar.br"))).toBe(false);
});

test.each([false, true])("a backup that was unpacked below the store is reported (packed: %s)", async (packed) => {
  const dir = await storeOf("b");
  cpSync(await storeWith("adeline", packed), join(dir, "restored/runs"), { recursive: true });
  const { unsearched } = await erase(dir, { filters: { tags: { user: "adeline" } }, reason });
  expect(unsearched).toEqual([{ id: "restored", reason: expect.stringContaining("runs of its own") }]);
});

test.each([false, true])(
  "erasing by name takes a renamed copy, unless the run is held (packed: %s)",
  async (packed) => {
    const dir = await storeWith("adeline", packed);
    await seal(dir);
    const suffix = packed ? ".tar.br" : "";
    cpSync(join(dir, `a${suffix}`), join(dir, `a copy${suffix}`), { recursive: true });
    expect((await erase(dir, { ids: ["a"], policy: { hold: ["a"] }, reason })).erased).toEqual([]);
    expect(await erase(dir, { ids: ["a copy"], reason, dryRun: true })).toMatchObject({
      erased: ["a copy"],
      unsearched: [{ id: "a" }],
    });
    expect(await stagewire("erase", join(dir, "a"), "--reason", reason)).toMatchObject({ code: 0 });
    expect(Object.keys(snapshot(dir)).filter((path) => !path.startsWith("_"))).toEqual([
      "a copy/ERASED.json",
      "a/ERASED.json",
    ]);
  },
);

test("erasing by name keeps and reports what may be a copy", async () => {
  const dir = await storeOf("a", "b", "broken");
  cpSync(join(await storeWith("roberto", false), "a"), join(dir, "other"), { recursive: true });
  cpSync(join(dir, "a"), join(dir, "restored/a"), { recursive: true });
  writeFileSync(join(dir, "broken/MANIFEST.json"), "{");
  const { code, stdout } = await stagewire("erase", join(dir, "a"), "--reason", reason, "--json");
  expect([code, JSON.parse(stdout)]).toMatchObject([
    2,
    { erased: ["a"], unsearched: [{ id: "restored" }, { id: "broken" }, { id: "other" }] },
  ]);
});

test("erasing by name takes the run's continuations, and no run that only has such a name", async () => {
  const dir = await storeOf("b", "b-later-1");
  const closed = new EventEmitter();
  const continued = once(closed, "a-later-1");
  await run({ dir, id: "a", stages: [echo], onClose: ({ id }) => void closed.emit(id) }, () => {
    void once(closed, "a").then(() => echo("late"));
    return echo("early");
  });
  await continued;
  const result = await erase(dir, { ids: ["a", "b"], reason });
  expect([result.erased, result.unsearched]).toEqual([["a", "b", "a-later-1"], undefined]);
});
