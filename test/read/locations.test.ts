// Every command that reads takes every kind of location. The s3 suite has the buckets.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { exportRuns } from "../../src/entry/audit.js";
import { openRun } from "../../src/entry/read.js";
import { run, stage } from "../../src/entry/record.js";
import { seal } from "../../src/entry/store.js";
import { storeOf } from "../manage/support.js";
import { stagewire, tempDir } from "../support/project.js";
import { sampleOf, slowTest } from "../support/slow.js";
import { rawServer, response } from "../view/show/support.js";

function zipOf(folder: string, prefix: string) {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = paths.filter((path) => statSync(join(folder, path)).isFile());
  const out = join(tempDir(), "copy.zip");
  writeFileSync(
    out,
    zipSync(Object.fromEntries(files.map((path) => [prefix + path, readFileSync(join(folder, path))]))),
  );
  return out;
}

async function packOf(store: string, ...ids: string[]) {
  const out = join(tempDir(), "audit.zip");
  await exportRuns(
    ids.map((id) => join(store, id)),
    { out },
  );
  return out;
}

async function sealedStore() {
  const store = await storeOf("a", "b", "c");
  await seal(store);
  return store;
}

const RUNS: Record<string, (store: string) => string | Promise<string>> = {
  "a manifest": (store) => join(store, "a/MANIFEST.json"),
  "a zip of its files": (store) => zipOf(join(store, "a"), ""),
  "a zip of its folder": (store) => zipOf(join(store, "a"), "a/"),
  "a zipped store": (store) => join(zipOf(store, "runs/"), "runs/a"),
  "a zipped store, without the wrapping folder's name": (store) => join(zipOf(store, "runs/"), "a"),
  "a pack": async (store) => join(await packOf(store, "a", "b"), "runs/a"),
  "a pack of it alone": (store) => packOf(store, "a"),
};

test.each(sampleOf(Object.keys(RUNS), 5))("a run in %s", async (kind) => {
  const store = await sealedStore();
  const [folder, location] = [join(store, "a"), await RUNS[kind]!(store)];
  expect(await (await openRun(location)).stages[0]!.result()).toBe("PRIVATE TEXT OF A!");
  expect(await stagewire("show", location, "shout", "--json")).toEqual(
    await stagewire("show", folder, "shout", "--json"),
  );
  expect(JSON.parse((await stagewire("ls", location, "--json")).stdout).runs).toMatchObject([
    { id: "a", outcome: "ok" },
  ]);
  const out = tempDir();
  for (const args of [
    ["verify", location],
    ["diff", location, folder],
    ["review", location],
    ["report", location, "--out", join(out, "a.html")],
    ["export", location, "--out", join(out, "a.zip")],
    ["verify", join(out, "a.zip")],
  ]) {
    expect(await stagewire(...args), args.join(" ")).toMatchObject({ code: 0, stderr: "" });
  }
});

test("a run in a pack is checked against the pack's ledger", async () => {
  const pack = await packOf(await sealedStore(), "a", "b");
  const { rows } = JSON.parse((await stagewire("verify", join(pack, "runs/a"), "--json")).stdout);
  expect(rows).toContainEqual(expect.objectContaining({ name: "ledger", result: "PASS" }));
});

test("a pack lists its own runs, not the rest of its ledger as deleted", async () => {
  const pack = await packOf(await sealedStore(), "a", "b");
  for (const location of [pack, join(pack, "runs")]) {
    const { runs } = JSON.parse((await stagewire("ls", location, "--json")).stdout);
    expect(runs).toMatchObject([
      { id: "a", state: "sealed" },
      { id: "b", state: "sealed" },
    ]);
  }
});

test("a zipped store is listed and sampled", async () => {
  const store = await sealedStore();
  const [zip, out] = [zipOf(store, "runs/"), join(tempDir(), "sample.zip")];
  expect(await stagewire("ls", zip, "--json")).toEqual(await stagewire("ls", store, "--json"));
  await stagewire("sample", zip, "--seed", "amber", "--count", "2", "--out", out);
  expect((await stagewire("verify", out)).code).toBe(0);
});

slowTest("a body too large to hold is streamed out of a zip", async () => {
  const sent = response("0123456789".repeat(300_000));
  const { url } = await rawServer(sent);
  const get = stage("get", async () => (await (await fetch(url)).text()).length);
  const { dir } = await (await run({ dir: tempDir() }, get)).closed;
  const { stdout } = await stagewire("show", zipOf(dir, ""), "get", "--raw", "--side", "response");
  expect(stdout === sent.toString()).toBe(true);
});

test("a wrong location is told what to do", async () => {
  const pack = await packOf(await sealedStore(), "a", "b");
  expect((await stagewire("show", pack)).stdout).toMatch(/\n2 runs\n$/);
  expect((await stagewire("show", pack, "0")).stderr).toContain(`such as ${pack}/runs/a.`);
  expect((await stagewire("show", join(pack, "runs/c"))).stderr).toContain("There is no run at");
  const keys = tempDir();
  await stagewire("keygen", join(keys, "key.pem"));
  expect((await stagewire("sign", join(pack, "runs/a"), "--key", join(keys, "key.pem"))).stderr).toContain(
    "can only be read",
  );
});

test("a packed run that was cut short is not said to be absent", async () => {
  const { dir, closed } = await run(
    { dir: tempDir(), packed: true },
    stage("s", () => 1),
  );
  await closed;
  writeFileSync(`${dir}.tar.br`, readFileSync(`${dir}.tar.br`).subarray(0, 100));
  await expect(openRun(dir)).rejects.toThrow("was cut short");
});
