import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { push } from "../../../src/entry/store.js";
import { openStore } from "../../../src/read/locate.js";
import { startServices } from "../../anchor/stand-ins/index.js";
import { check, failures, numbered, runsWith, snapshot, storeOf } from "../../manage/support.js";
import { stagewireProcess, tempDir } from "../../support/project.js";
import { useMinio } from "./minio.js";

const minio = useMinio();
const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 120_000, interval: 10 });

async function json(...args: string[]) {
  const { code, stdout, stderr } = await stagewireProcess(...args, "--json");
  expect(code, stdout + stderr).toBe(0);
  return JSON.parse(stdout);
}

async function remoteSnapshot(location: string) {
  const store = (await openStore(location)).files;
  const files = await store.walk("");
  return Object.fromEntries(
    await Promise.all(files.map(async ({ path }) => [path, (await store.digest(path)).digest])),
  );
}

function startWriter(name: string, location: string) {
  const dir = tempDir();
  const args = [join(import.meta.dirname, "writer.js"), name, dir, location];
  const child = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "ignore"] });
  onTestFinished(() => void child.kill());
  const runs: { id: string; complete: boolean; pushed: boolean }[] = [];
  createInterface(child.stdout).on("line", (line) => runs.push(JSON.parse(line)));
  return { dir, runs, stop: () => child.stdin.end() && once(child, "close") };
}

test("four writers lose nothing when the server is killed under them, and two sealers make one ledger", async () => {
  const { location } = await minio.bucket();
  const writers = ["w1", "w2", "w3", "w4"].map((name) => startWriter(name, location));
  await until(() => writers.every(({ runs }) => runs.filter(({ pushed }) => pushed).length >= 3));
  await minio.kill();
  await until(() => writers.every(({ runs }) => runs.some(({ pushed }) => !pushed)));
  await minio.start();
  await until(() => writers.every(({ runs }) => runs.at(-1)?.pushed));
  expect(await Promise.all(writers.map(({ stop }) => stop()))).toEqual(Array(4).fill([0, null]));
  const runs = writers.flatMap((writer) => writer.runs);
  expect(runs.filter(({ complete }) => !complete)).toEqual([]);

  // No run has a manifest without its files.
  expect(failures(await check(location))).toEqual([]);
  const resumed = await Promise.all(writers.map(({ dir }) => json("push", dir, location)));
  expect(resumed.flatMap(({ pushed }) => pushed).length).toBeGreaterThan(0);
  expect(await remoteSnapshot(location)).toEqual(Object.assign({}, ...writers.map(({ dir }) => snapshot(dir))));

  await Promise.all([json("seal", location), json("seal", location)]);
  const ledger = await (await openStore(location)).ledger.batches();
  expect(ledger.map((batch) => batch.runs.map(({ id }) => id))).toEqual([runs.map(({ id }) => id).sort()]);
  const report = await json("verify", location, "--require", "artifacts,complete");
  expect([runsWith(report, "run-unsealed"), runsWith(report, "inclusion-missing")]).toEqual([[], []]);
});

test("the push command fails cleanly when the server dies mid-push, and resumes", async () => {
  const { Bucket, location } = await minio.bucket();
  const dir = await storeOf(...numbered(80));
  const interrupted = stagewireProcess("push", dir, location);
  // Many runs are sent at once, so only a manifest shows that one of them is whole.
  await until(async () => {
    const { Contents = [] } = await minio.s3.listObjectsV2({ Bucket });
    return Contents.length >= 40 && Contents.some(({ Key }) => Key!.endsWith("/MANIFEST.json"));
  });
  await minio.kill();
  const outage = {
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/^stagewire: s3:.*Try again when the server answers\.\n$/),
  };
  expect(await interrupted).toEqual(outage);
  for (const command of ["verify", "ls", "seal"]) expect(await stagewireProcess(command, location)).toEqual(outage);
  await minio.start();
  const { pushed, present } = await json("push", dir, location);
  expect([present > 0, pushed.length > 0, present + pushed.length]).toEqual([true, true, 80]);
  expect(await remoteSnapshot(location)).toEqual(snapshot(dir));
});

test("ls, seal, anchor, verify, sample and erase take a bucket as they take a folder", async () => {
  const { Bucket, location } = await minio.bucket();
  const [dir, work] = [await storeOf(...numbered(5)), tempDir()];
  await push(dir, location);
  expect(await json("ls", location)).toEqual(await json("ls", dir));
  expect(await json("verify", location)).toEqual(await json("verify", dir));

  const services = await startServices();
  onTestFinished(services.close);
  writeFileSync(join(work, "root.pem"), services.tsa.root.pem);
  const anchored = ["--require", "anchored", "--tsa-root", join(work, "root.pem")];
  await json("seal", location);
  expect((await stagewireProcess("verify", location, ...anchored)).code).toBe(1);
  await json("anchor", location, "--tsa", services.urls.tsa);
  expect(runsWith(await json("verify", location, ...anchored), "batch-unanchored")).toEqual([]);
  expect((await json("verify", `${location}/run-0001/`, ...anchored)).run.id).toBe("run-0001");

  await json("sample", location, "--count", "2", "--seed", "amber", "--out", join(work, "audit.zip"));
  await json("verify", join(work, "audit.zip"), ...anchored);

  await json("erase", `${location}/run-0001`, "--reason", "asked");
  expect((await json("push", dir, location)).erased).toEqual(["run-0001"]);
  expect(runsWith(await json("verify", location), "run-erased")).toEqual(["run-0001"]);
  await minio.s3.deleteObject({ Bucket, Key: "fleet/prod/run-0002/MANIFEST.json" });
  expect(failures(await check(location))).toEqual(["run-deleted run-0002"]);
});
