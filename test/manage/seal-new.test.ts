import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { run } from "../../src/entry/record.js";
import { erase, push, seal } from "../../src/entry/store.js";
import { verify } from "../../src/entry/verify.js";
import { folderReader } from "../../src/files/folder-reader.js";
import { LedgerSearch } from "../../src/ledger/search.js";
import { openStore } from "../../src/read/locate.js";
import { recordPacked, shout } from "../files/tar.js";
import { stagewire, tempDir } from "../support/project.js";
import { edit, failures, record, storeOf } from "./support.js";

const markers = (store: string) => readdirSync(`${store}/_new`).filter((name) => !name.startsWith("_"));

/** The ids that it added. */
async function sealNew(store: string, options = { new: true }) {
  const { batches } = await seal(store, options);
  const ledger = await (await openStore(store)).ledger.batches();
  return batches.flatMap(({ number }) => ledger[number - 1]!.runs.map(({ id }) => id));
}

it("a store that was never sealed has no markers, and its first seal finds every run", async () => {
  const store = await storeOf("a", "b");
  expect(readdirSync(store)).toEqual(["a", "b"]);
  expect(await sealNew(store)).toEqual(["a", "b"]);
});

it("takes what was recorded or pushed since, and leaves a copy by hand to plain seal", async () => {
  const [store, server, other] = [await storeOf("a"), await storeOf("pushed"), await storeOf("copied")];
  await seal(store);
  await Promise.all([record(store, "folder"), recordPacked(store, "packed"), recordPacked(server, "pushed-packed")]);
  await push(server, store);
  cpSync(other, store, { recursive: true });
  expect(await sealNew(store)).toEqual(["folder", "packed", "pushed", "pushed-packed"]);
  expect(markers(store)).toEqual([]);
  expect(await stagewire("seal", store, "--new")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Nothing to seal/),
  });
  expect(await sealNew(store, { new: false })).toEqual(["copied"]);
  expect((await verify(store)).rows.filter(({ name }) => name === "inclusion" || name === "sealed")).toEqual([]);
});

it("comes back to a run that was open, even one begun before the first seal", async () => {
  const store = await storeOf("a");
  const { closed } = await run({ dir: store, id: "open", packed: true, stages: [shout] }, async () => {
    expect((await seal(store)).unclosed).toEqual(["open"]);
    expect((await seal(store, { new: true })).unclosed).toEqual(["open"]);
    shout("x");
  });
  await closed;
  expect(await sealNew(store)).toEqual(["open"]);
});

it("seals no run twice for a marker that stayed", async () => {
  const store = tempDir();
  const ids = [];
  for (const id of [undefined, "named", undefined, undefined]) {
    ids.push((await recordPacked(store, id)).id);
    await seal(store, { new: true });
  }
  await erase(store, { ids: [ids[2]!], reason: "asked" });
  for (const id of ids) writeFileSync(`${store}/_new/${id}`, "");
  expect(await seal(store, { new: true })).toMatchObject({ batches: [], broken: [] });
  expect([markers(store), failures(await verify(store))]).toEqual([[], []]);
});

it("finishes a seal that was killed after its batch", async () => {
  const store = await storeOf("a");
  await seal(store);
  await record(store, "b");
  await seal(store);
  for (const path of ["b/anchors", "_ledger/00000002/HIGHEST_ID"]) rmSync(`${store}/${path}`, { recursive: true });
  writeFileSync(`${store}/_new/b`, "");
  expect(await seal(store, { new: true })).toMatchObject({ batches: [], restored: 1 });
});

it("two at once seal each run once", async () => {
  const store = await storeOf("a");
  await seal(store);
  for (let n = 0; n < 5; n++) await recordPacked(store);
  const results = await Promise.all([seal(store, { new: true }), seal(store, { new: true })]);
  // Within one millisecond they write the very same batch, and each may report it.
  const reported = new Map(results.flatMap(({ batches }) => batches).map((batch) => [batch.digest, batch]));
  expect([...reported.values()]).toMatchObject([{ number: 2, runs: 5 }]);
  expect(await (await openStore(store)).ledger.batches()).toHaveLength(2);
});

it("refuses to go on from a batch that was altered", async () => {
  const store = await storeOf("a");
  await seal(store);
  await erase(store, { ids: ["a"], reason: "asked" });
  edit(`${store}/_ledger/00000001/BATCH.json`, (text) => text.replace(/"time":"\d/, '"time":"1'));
  await record(store, "b");
  await expect(seal(store, { new: true })).rejects.toMatchObject({ code: "batch-altered" });
});

it("a default id is found in its batch, whichever bookmarks are gone, and a new one by reading no list", async () => {
  const store = tempDir();
  const ids = [];
  for (let n = 0; n < 7; n++) {
    ids.push((await recordPacked(store)).id);
    await seal(store, { new: true });
  }
  const files = folderReader(store);
  let lists = 0;
  const read = (path: string, most: number) => {
    if (/[0-9a-f]{64}/.test(path)) lists++;
    return files.read(path, most);
  };
  const batchOf = (id: string) => new LedgerSearch({ ...files, read }).batchOf(id);
  expect([await batchOf((await recordPacked(store)).id), lists]).toEqual([undefined, 0]);
  expect([await batchOf(ids[2]!), lists]).toEqual([3, 1]);
  for (const gone of [4, 7, 3, 1, 5, 6, 2]) {
    rmSync(`${store}/_ledger/0000000${gone}/HIGHEST_ID`);
    expect(await Promise.all(ids.map(batchOf))).toEqual([1, 2, 3, 4, 5, 6, 7]);
  }
});
