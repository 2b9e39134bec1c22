import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync, linkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { ulid } from "ulid";
import { CLI, here } from "../processes.js";
import { interleave } from "../sampling.js";
import { figure, whole } from "../table.js";

const DAY = 86_400_000;

export default async function measure({ dir, processes, size, show, target }) {
  const [real, all] = [size(1000, 20), size(1_000_000, 200)];
  const recorded = join(dir, "recorded");
  await processes.ask("record", "catalog.fill", { dir: recorded, runs: real });
  symlinkSync(here("../../node_modules"), join(dir, "node_modules"));

  const sealers = { with: await bundle(dir, "with"), without: await bundle(dir, "without") };
  let store;
  let copies = 0;
  const sealing = await interleave(["without", "with"], { rounds: size(5, 1) }, async (name) => {
    const copy = join(dir, `store-${copies++}`);
    cpSync(recorded, copy, { recursive: true });
    const started = performance.now();
    assert.equal((await sealers[name].seal(copy)).batches[0].runs, real);
    if (name === "with") store = copy;
    return { wall: performance.now() - started };
  });

  const bytes = await grow(sealers.with, store, all - real);
  const questions = {
    "ls --tag": {
      args: ["ls", store, "--tag", "user=user-7"],
      most: 2,
      check: ({ runs }) => assert.equal(runs.length, real / 10),
    },
    "usage --by model": {
      args: ["usage", store, "--by", "model"],
      most: 5,
      check: ({ total }) => assert.equal(total.calls, all),
    },
  };
  const peak = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
  const asking = await interleave(Object.keys(questions), { rounds: size(3, 1) }, async (name) => {
    // A child's peak starts at its parent's size, so a shell stands between them.
    const command = [
      "-c",
      '"$@"; exit',
      "sh",
      process.execPath,
      "--import",
      peak,
      CLI,
      ...questions[name].args,
      "--json",
    ];
    const { wall, stdout, stderr } = await processes.time("sh", command);
    questions[name].check(JSON.parse(stdout));
    return { seconds: wall / 1000, mebibytes: Number(stderr) / 1024 };
  });

  show("Packed runs of three stages and one model call", [
    ["Measure", "Figure"],
    ["Sealing without the catalog, ms a run", figure(sealing.without.wall / real)],
    ["Sealing with it, ms a run", figure(sealing.with.wall / real)],
    ["The catalog, bytes a run", figure(bytes / all)],
  ]);
  const added = 100 * (sealing.with.wall / sealing.without.wall - 1);
  target(`Cataloguing adds to a seal of ${whole(real)} runs`, `${figure(added)}%`, "at most 25%", added <= 25);
  for (const [name, { most }] of Object.entries(questions)) {
    const { seconds, mebibytes } = asking[name];
    target(`${name}, ${whole(all)} runs`, `${figure(seconds)} s`, `at most ${most} s`, seconds <= most);
    target(`${name}, ${whole(all)} runs: peak memory`, `${figure(mebibytes)} MiB`, "under 500 MiB", mebibytes < 500);
  }
}

/** `seal` and the catalog's own functions. No option turns the catalog off, so `without` is built with an empty one. */
async function bundle(dir, name) {
  const empty = `export const cachingReader = (run) => run, updateCatalog = async () => {};
    export class NewRows { add() {} }
    export const removeErasedRows = 0, runsToErase = 0, runsCiting = 0;`;
  const leaveOut = (bundler) => bundler.onLoad({ filter: /src.catalog.index\.ts$/ }, () => ({ contents: empty }));
  const files = ["manage/seal", "read/locate", "catalog/contents", "catalog/part", "catalog/tables"];
  const outfile = join(dir, `${name}.mjs`);
  await build({
    stdin: { contents: files.map((file) => `export * from "./${file}.ts";`).join("\n"), resolveDir: here("../../src") },
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
    plugins: name === "without" ? [{ name, setup: leaveOut }] : [],
    outfile,
  });
  return import(outfile);
}

/**
 * Recording and sealing a million runs would take an hour. So the real runs' rows are repeated, with new ids, heads,
 * times, users and counts, and each gets an empty archive. The commands list those, and have no cause to open one.
 */
async function grow(
  { openStore, readContents, writeContents, writeParts, PartReader, ALL_COLUMNS, FULL_ROWS },
  location,
  count,
) {
  const store = await openStore(location);
  const { version, contents } = await readContents(store);
  const real = (
    await Promise.all(contents.parts.map((part) => new PartReader(store.files, part).runs(ALL_COLUMNS)))
  ).flat();
  const [model] = real;
  const parts = [];
  // As merging leaves them.
  const runsInPart = Math.ceil(FULL_ROWS / (1 + model.stages.length + model.calls.length));
  for (let first = 0; first < count; first += runsInPart) {
    const runs = Array.from({ length: Math.min(runsInPart, count - first) }, (_, n) => madeUp(model, first + n, count));
    // Links take no inode of their own, of which a disk may have fewer than a million.
    const empty = join(location, `${runs[0].run.id}.tar.br`);
    writeFileSync(empty, "");
    for (const { run } of runs.slice(1)) linkSync(empty, join(location, `${run.id}.tar.br`));
    // The runs that are looked for lie in every part.
    const share = real.splice(0, Math.ceil((real.length * runs.length) / (count - first)));
    const mixed = share.reduce((all, run, n) => all.toSpliced((n * runs.length) / share.length, 0, run), runs);
    parts.push(...(await writeParts(store.files, version + 1, mixed)));
  }
  await writeContents(store.files, version + 1, { ...contents, parts });
  return (await store.files.walk("_catalog")).reduce((sum, { bytes }) => sum + bytes, 0);
}

function madeUp({ run, stages, calls }, n, count) {
  const started = run.started - (run.started % DAY) + Math.floor((DAY * n) / count);
  const [id, between] = [ulid(started, Math.random), (most) => 1 + Math.floor(Math.random() * most)];
  const times = () => ({ started: started + between(50), ended: started + between(5000) });
  const tags = JSON.stringify({ tenant: `tenant-${n % 50}`, user: `other-${between(100_000)}` });
  const head = `sha256:${createHash("sha256").update(id).digest("hex")}`;
  const model = ["gpt-4o", "gpt-4o-mini", "claude-sonnet-4-5"][n % 3];
  const counts = { input_tokens: between(8000), output_tokens: between(800) };
  return {
    run: { ...run, id, head, tags, ...times(), started },
    stages: stages.map((row) => ({ ...row, run_id: id, ...times() })),
    calls: calls.map((row) => ({ ...row, run_id: id, model, requested_model: model, ...times(), ...counts })),
  };
}
