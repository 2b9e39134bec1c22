import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { exportRuns, sampleRuns } from "../../../src/entry/audit.js";
import { run, stage } from "../../../src/entry/record.js";
import { erase } from "../../../src/manage/erase/erase.js";
import { seal } from "../../../src/manage/seal.js";
import { recordRuns, sealedStore } from "../../audit/pack/fixtures.js";
import { exec, root, stagewire, tempDir } from "../../support/project.js";

const SEED = `it's "$HOME" 100% größe \\n`;

async function unzip(zip: string) {
  const folder = join(tempDir(), "audit");
  expect(await exec("unzip", ["-q", zip, "-d", folder])).toMatchObject({ code: 0, stderr: "" });
  return folder;
}

/** Runs the guide's indented lines as they stand, and gives what they print. */
async function followGuide(folder: string, env = {}, shell = "sh") {
  const commands = readFileSync(join(folder, "README.txt"), "utf8")
    .match(/^ {4}.*/gm)!
    .join("\n");
  const { stdout, stderr } = await exec(shell, ["-c", commands], { cwd: folder, env: { ...env, TMPDIR: tempDir() } });
  return (stdout + stderr).trimEnd().split("\n");
}

/** A sample from two batches, with a third sealed after the head was fixed. */
async function sample() {
  const { store, ingest, out } = await sealedStore(4);
  await recordRuns(store, ["second-1", "second-2", "second-3"], ingest);
  const head = (await seal(store)).head!;
  await recordRuns(store, ["third-1", "third-2", "third-3"], ingest);
  await seal(store);
  const draw = () => sampleRuns(store, { seed: SEED, count: 5, ledgerHead: head, out, force: true });
  const ids = (await draw()).runs.map(({ id }) => id);
  return { store, out, ids, draw, notes: { SEED, COUNT: "5", HEAD: head } };
}

test.each(["sh", "bash"])("the guide redoes the draw and follows each chain, in %s", async (shell) => {
  const { out, ids, notes } = await sample();
  expect(await followGuide(await unzip(out), notes, shell)).toEqual(ids.map((id) => `${id}: chain whole`));
});

test("the guide redoes a draw from a period, over old batches and new", async () => {
  const [store, out] = [tempDir(), join(tempDir(), "audit.zip")];
  cpSync(join(root, "vectors/0.1.0/store"), store, { recursive: true });
  const ingest = {
    id: "ingest",
    head: JSON.parse(readFileSync(join(store, "ingest/MANIFEST.json"), "utf8")).chain_head,
  };
  await recordRuns(store, ["early"], ingest);
  await setTimeout(5);
  const between = new Date();
  await recordRuns(store, ["late-1", "late-2"], ingest);
  const HEAD = (await seal(store)).head!;
  for (const [term, time] of [
    ["since", between],
    ["until", between],
  ] as const) {
    const { runs } = await sampleRuns(store, { seed: SEED, count: 99, [term]: time, out, force: true });
    const said = await followGuide(await unzip(out), {
      SEED,
      COUNT: "99",
      HEAD,
      [term.toUpperCase()]: time.toISOString(),
    });
    const whole = runs.flatMap(({ id, state }) => (state === "included" ? `${id}: chain whole` : []));
    expect(said.filter((line) => /chain whole|FAIL/.test(line))).toEqual(whole);
    expect(whole.includes("late-1: chain whole")).toBe(term === "since");
  }
});

test("the guide shows an erasure, another seed, another head and an altered artifact", async () => {
  const { store, out, ids, draw, notes } = await sample();
  await erase(store, { ids: [ids[0]!], reason: "on request" });
  await draw();
  const folder = await unzip(out);
  expect((await followGuide(folder, notes))[0]).toMatch(new RegExp(`"erased":"${ids[0]}".*on request`));
  expect((await followGuide(folder, { ...notes, SEED: "another" })).join()).toMatch(/FAIL: .* lacks the record/);
  expect((await followGuide(folder, { ...notes, HEAD: "0".repeat(64) })).join()).toMatch(/FAIL: no whole batch/);
  expect((await followGuide(folder)).join()).toMatch(/FAIL|SEED/);

  const sums = readFileSync(join(folder, "SHA256SUMS"), "utf8");
  const [line, artifact] = new RegExp(`^\\w+  (runs/${ids[1]}/artifacts/.*)\n`, "m").exec(sums)!;
  appendFileSync(join(folder, artifact!), "!");
  expect(await followGuide(folder, notes)).toContain("FAIL: checksums");
  const again = await exec("sha256sum", [artifact!], { cwd: folder });
  writeFileSync(join(folder, "SHA256SUMS"), sums.replace(line, again.stdout));
  const findings = await followGuide(folder, notes);
  expect(findings.join()).toContain(`${ids[1]}: no file has the digest`);
  expect(findings).toContain(`FAIL: no record names ${artifact}`);
});

test("the guide of an export says that its runs were chosen, and follows them", async () => {
  const { store, out } = await sealedStore(3);
  await exportRuns([join(store, "run-3"), join(store, "run-1")], { out });
  const folder = await unzip(out);
  expect(readFileSync(join(folder, "README.txt"), "utf8")).toContain("CHOSE these runs");
  expect(await followGuide(folder)).toEqual(["run-3: chain whole", "run-1: chain whole"]);
});

test("onetrace-verify passes each unpacked run, one with no output and one with a large output included", async () => {
  const { store, out } = await sealedStore(2);
  await (
    await run(
      { dir: store },
      stage("silent", () => {}),
    )
  ).closed;
  await (
    await run(
      { dir: store },
      stage("large", () => new Uint8Array(9 * 2 ** 20)),
    )
  ).closed;
  await seal(store);
  await sampleRuns(store, { seed: "a", count: 9, out });
  const runs = join(await unzip(out), "runs");
  expect(readdirSync(runs)).toHaveLength(5);
  for (const id of readdirSync(runs)) {
    const { code, stdout } = await exec("onetrace-verify", ["--require-artifacts", join(runs, id)]);
    expect(code, stdout).toBe(0);
  }
});

test("a pack verifies after it was unzipped, browsed and zipped again in its folder", async () => {
  const { out, notes } = await sample();
  const home = join(await unzip(out), "..");
  writeFileSync(join(home, "audit/runs/.DS_Store"), "");
  mkdirSync(join(home, "__MACOSX/audit"), { recursive: true });
  writeFileSync(join(home, "__MACOSX/audit/._PACK.json"), "");
  rmSync(out);
  await exec("zip", ["-qr", out, "audit", "__MACOSX"], { cwd: home });
  const { code, stdout } = await stagewire("verify", out);
  expect(code, stdout).toBe(0);
  expect(stdout).toContain(notes.HEAD);
});

test("Java unzips a pack as a stream, with files that are empty, uncompressed or too large to hold", async () => {
  const [dir, out] = [tempDir(), join(tempDir(), "audit.zip")];
  const sizes = [0, ...Array.from({ length: 40 }, (_, at) => 4e6 + at), 40e6];
  const fill = stage("fill", (size: number) => Buffer.alloc(size, 7));
  const made = await run({ dir, stages: [fill] }, () => void sizes.map((size) => fill(size)));
  await made.closed;
  expect(await stagewire("export", made.dir, "--out", out)).toMatchObject({ code: 0 });
  const { code, stdout, stderr } = await exec("java", [join(import.meta.dirname, "Unzip.java"), out]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout.match(/^\d+/gm)?.map(Number)).toEqual(expect.arrayContaining(sizes));
  expect(stdout).toMatch(/SHA256SUMS\n$/);
  await unzip(out);
  expect(await stagewire("verify", out)).toMatchObject({ code: 0 });
}, 120_000);
