// Packed runs in a store: sealing, signing, exporting, erasing and pushing them.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { exportRuns, listRuns } from "../../src/entry/audit.js";
import { openRun } from "../../src/entry/read.js";
import { current, run, stage } from "../../src/entry/record.js";
import { erase, push, pushTo, seal } from "../../src/entry/store.js";
import { memoryReader, verify } from "../../src/entry/verify.js";
import { seekableBytes } from "../../src/files/seekable.js";
import { walk } from "../../src/files/tree.js";
import { zipReader } from "../../src/files/zip-reader.js";
import { recordPacked, tarOf } from "../files/tar.js";
import { stagewire, tempDir } from "../support/project.js";
import { failures, record, snapshot } from "./support.js";

/** The packed runs `p` and `q`, and the folder `f`. */
async function mixedStore() {
  const store = tempDir();
  await Promise.all([recordPacked(store, "p"), recordPacked(store, "q"), record(store, "f")]);
  return store;
}

const passed = async (source: any) =>
  (await verify(source)).rows.flatMap(({ result, name }) => (result === "PASS" ? name : []));

async function signed(location: string) {
  const keys = tempDir();
  await stagewire("keygen", `${keys}/key.pem`);
  const { code, stderr } = await stagewire("sign", location, "--key", `${keys}/key.pem`);
  expect(code, stderr).toBe(0);
}

it.each(["p", "p.tar.br", "p/MANIFEST.json", "p/"])("a packed run is read as runs/%s", async (name) => {
  const location = `${await mixedStore()}/${name}`;
  expect(await (await openRun(location)).stages[1]!.result()).toBe("PRIVATE TEXT OF P!!");
  for (const command of ["verify", "show", "ls", "review"]) {
    expect(await stagewire(command, location), command).toMatchObject({ code: 0, stderr: "" });
  }
  expect((await stagewire("diff", location, location)).code).toBe(0);
  expect((await stagewire("report", location, "--out", `${tempDir()}/report.html`)).code).toBe(0);
});

it("a store behind a reader, or a copy under any name, is read too", async () => {
  const bytes = readFileSync(`${await mixedStore()}/p.tar.br`);
  const copy = `${tempDir()}/_p (1).tar.br`;
  writeFileSync(copy, bytes);
  for (const source of [memoryReader(new Map([["p.tar.br", bytes]])), copy, new File([bytes], "p.tar.br")]) {
    expect((await verify(source)).summary.result).toBe("PASS");
  }
});

it("the file's own path means the file, though a folder has its id", async () => {
  const store = await mixedStore();
  writeFileSync(`${store}/f.tar.br`, "no archive");
  expect((await verify(`${store}/f`)).summary.result).toBe("PASS");
  expect((await verify(`${store}/f.tar.br`)).summary.result).toBe("NOT-RUN");
});

it("a run can cite a packed one", async () => {
  const store = tempDir();
  const { id, head } = await recordPacked(store, "p");
  const cite = stage("cite", () => current().from({ id, head: head! }));
  const { closed } = await run({ dir: store, stages: [cite], packed: true }, cite);
  expect(await passed((await closed).dir)).toContain("citations");
});

describe("once sealed", () => {
  it("has nothing written for it, and verifies as sealed alone, in its store and in a pack", async () => {
    const store = await mixedStore();
    const before = snapshot(store);
    await seal(store);
    expect(snapshot(store)).toMatchObject(before);
    expect(readdirSync(store).filter((name) => !name.startsWith("_"))).toEqual(["f", "p.tar.br", "q.tar.br"]);
    expect(await passed(`${store}/p`)).toEqual(expect.arrayContaining(["inclusion", "ledger"]));
    expect((await verify(store)).rows.map(({ code }) => code)).not.toContain("inclusion-missing");

    const out = `${tempDir()}/pack.zip`;
    await exportRuns([`${store}/p`], { out });
    const paths = await walk(await zipReader(seekableBytes(readFileSync(out))));
    expect(paths).toEqual(expect.arrayContaining(["runs/p/MANIFEST.json", "runs/p/anchors/1.json"]));
    expect((await verify(out)).summary.result).toBe("PASS");
    expect(await passed(`${out}/runs/p`)).toContain("ledger");
  });

  it("is missed when deleted, and found out when replaced", async () => {
    const [store, other] = [await mixedStore(), tempDir()];
    await seal(store);
    await recordPacked(other, "q");
    rmSync(`${store}/p.tar.br`);
    cpSync(`${other}/q.tar.br`, `${store}/q.tar.br`);
    expect(failures(await verify(store))).toEqual(expect.arrayContaining(["run-deleted p", "run-rewritten q"]));
    expect(failures(await verify(`${store}/q`))).toEqual(["anchor-other-head", "run-rewritten"]);
  });

  it("takes signatures beside its file", async () => {
    const store = await mixedStore();
    await seal(store);
    const before = snapshot(store);
    await signed(`${store}/p.tar.br`);
    expect(snapshot(store)).toEqual({ ...before, "p/signatures/1.json": expect.any(String) });
    const { rows, summary } = await verify(`${store}/p`);
    expect([summary.result, rows.some(({ subject }) => subject === "signatures/1.json")]).toEqual(["PASS", true]);
  });
});

describe("erasing", () => {
  it.each(["p", "p.tar.br"])("runs/%s leaves only the mark", async (name) => {
    const store = await mixedStore();
    await seal(store);
    await signed(`${store}/p`);
    expect((await stagewire("erase", `${store}/${name}`, "--reason", "asked")).code).toBe(0);
    expect(Object.keys(snapshot(store)).filter((path) => path.startsWith("p"))).toEqual(["p/ERASED.json"]);
    expect((await verify(store)).summary.result).toBe("PASS");
  });

  it("is unfinished while the file is there, and is finished by age", async () => {
    const store = await mixedStore();
    const bytes = readFileSync(`${store}/p.tar.br`);
    await erase(store, { ids: ["p"], reason: "asked" });
    writeFileSync(`${store}/p.tar.br`, bytes);
    expect(failures(await verify(store))).toEqual(["erasure-unfinished p"]);
    await erase(store, { before: new Date(0), reason: "age" });
    expect(existsSync(`${store}/p.tar.br`)).toBe(false);
  });

  it("spares a folder that is named like its file", async () => {
    const store = await mixedStore();
    cpSync(`${store}/f`, `${store}/p.tar`, { recursive: true });
    await erase(store, { ids: ["p"], reason: "asked" });
    expect((await verify(`${store}/p.tar`)).summary.result).toBe("PASS");
  });
});

describe("pushing", () => {
  it("copies the file and what lies beside it, once", async () => {
    const [from, to] = [await mixedStore(), tempDir()];
    await signed(`${from}/p`);
    expect((await push(from, to)).pushed).toEqual(["f", "p", "q"]);
    expect(snapshot(to)).toEqual(snapshot(from));
    expect(await push(`${from}/p.tar.br`, to)).toMatchObject({ pushed: [], present: 1 });
  });

  it("knows the same run in another form, and refuses another run in any", async () => {
    const [from, to] = [await mixedStore(), tempDir()];
    writeFileSync(`${to}/p.tar`, tarOf(`${from}/p`));
    await Promise.all([record(to, "q"), recordPacked(to, "f")]);
    const before = snapshot(to);
    expect(await push(from, to, { remove: true })).toMatchObject({
      removed: ["p"],
      failed: [{ id: "f" }, { id: "q" }],
    });
    expect([snapshot(to), readdirSync(from)]).toEqual([before, ["f", "q.tar.br"]]);
  });

  it("with remove frees the disk of all that the store holds", async () => {
    const [from, to] = [await mixedStore(), tempDir()];
    await signed(`${from}/p`);
    const before = snapshot(from);
    expect(await stagewire("push", from, to, "--remove")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Removed 3 local runs/),
    });
    expect([readdirSync(from), snapshot(to)]).toEqual([[], before]);
    expect((await recordPacked(from, "r", { push: pushTo(to, { remove: true }) })).error).toBeUndefined();
    expect([readdirSync(from), (await listRuns(to)).length]).toEqual([[], 4]);
  });

  it("with remove keeps a run whose copy is damaged, though its sizes agree", async () => {
    const [from, to] = [await mixedStore(), tempDir()];
    await push(from, to);
    const file = `${to}/f/artifacts/01-shout/result`;
    writeFileSync(file, readFileSync(file).reverse());
    expect(await push(from, to, { remove: true })).toMatchObject({ removed: ["p", "q"], failed: [{ id: "f" }] });
  });

  it("with remove keeps what the local ledger seals, and refuses the store itself", async () => {
    const [from, link] = [await mixedStore(), `${tempDir()}/link`];
    symlinkSync(from, link);
    await expect(push(from, link, { remove: true })).rejects.toMatchObject({ code: "bad-location" });
    await seal(from);
    expect(await push(from, tempDir(), { remove: true })).toMatchObject({ removed: [], kept: ["f", "p", "q"] });
    expect((await verify(from)).summary.result).toBe("PASS");
  });
});
