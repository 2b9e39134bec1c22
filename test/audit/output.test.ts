import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { exportRuns, writeReport } from "../../src/entry/audit.js";
import { exec, root, stagewire } from "../support/project.js";
import { sampleOf, slowTest } from "../support/slow.js";
import { sealedStore, unpack } from "./pack/fixtures.js";

/** Exports a run in another process, which signals itself once the draft exists. */
async function signalled(signal: string, prelude = "") {
  const { home } = await sealedStore(1);
  const program = `
    import { exportRuns } from ${JSON.stringify(pathToFileURL(join(root, "dist/audit.js")))};
    ${prelude}
    let sent = false;
    const onProgress = () => { sent ||= process.kill(process.pid, "${signal}"); };
    await exportRuns(["runs/run-1"], { out: "out.zip", onProgress });`;
  const { code } = await exec(process.execPath, ["--input-type=module", "-e", program], { cwd: home });
  return [code, ...readdirSync(home).sort()];
}

test.each(sampleOf(["SIGINT", "SIGTERM"], 2))("%s ends the process and leaves no draft", async (signal) => {
  expect(await signalled(signal)).toEqual([signal, "runs"]);
});

slowTest("an application's own handler decides whether to end", async () => {
  expect(await signalled("SIGINT", 'process.once("SIGINT", () => {});')).toEqual([0, "out.zip", "runs"]);
  expect(await signalled("SIGINT", 'process.on("SIGINT", () => process.exit(7));')).toEqual([7, "runs"]);
});

test("no listener outlives the writing", async () => {
  const { home, out } = await sealedStore(1);
  const before = process.listenerCount("SIGINT");
  await writeReport([], { out });
  await expect(writeReport([], { out: join(home, "no/such.html") })).rejects.toThrow(/cannot be written/);
  expect(process.listenerCount("SIGINT")).toBe(before);
});

test("nothing is written inside a run or a pack, even by force", async () => {
  const { store, out } = await sealedStore(1);
  const dir = join(store, "run-1");
  const manifest = readFileSync(join(dir, "MANIFEST.json"));
  for (const name of ["export.zip", "MANIFEST.json", "receipts/a.zip"]) {
    await expect(exportRuns([dir], { out: join(dir, name), force: true })).rejects.toThrow(/inside the run/);
  }
  expect(readFileSync(join(dir, "MANIFEST.json"))).toEqual(manifest);
  await exportRuns([dir], { out });
  const pack = unpack(out);
  await expect(writeReport([pack], { out: join(pack, "mine.html") })).rejects.toThrow(/inside the pack/);
});

test("a report of a path that is not there says so", async () => {
  const { home, out } = await sealedStore(1);
  await expect(writeReport([join(home, "typo.zip")], { out })).rejects.toThrow(/There is nothing at .*typo\.zip/);
});

test("only its owner may read a pack or a report", async () => {
  const { home, store, out } = await sealedStore(1);
  const page = join(home, "report.html");
  await exportRuns([join(store, "run-1")], { out });
  await writeReport([store], { out: page });
  expect([out, page].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
});

test("export of a whole store names the ways to choose runs", async () => {
  const { store, out } = await sealedStore(1);
  const { code, stderr } = await stagewire("export", store, "--out", out);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/is a whole store.*filter.*stagewire sample/s)]);
  expect((await stagewire("export", join(store, "none"), "--out", out)).stderr).toContain("There is no run at");
});

test.each(["export", "report"])("%s with no room names its file and leaves no draft", async (command) => {
  const { home } = await sealedStore(1);
  const limited = `trap '' XFSZ; ulimit -f 8; exec "$@"`;
  const args = [process.execPath, join(root, "dist/cli.js"), command, "runs/run-1", "--out", "big"];
  const { code, stderr } = await exec("sh", ["-c", limited, "sh", ...args], { cwd: home });
  expect([code, stderr, readdirSync(home)]).toEqual([2, expect.stringContaining("no room for big"), ["runs"]]);
});
