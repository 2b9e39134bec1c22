import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { timeFirstScreen } from "../first-screen.js";
import { bundle, grow } from "../growing.js";
import { CLI } from "../processes.js";
import { interleave } from "../sampling.js";
import { figure, times, whole } from "../table.js";

export default async function measure({ dir, processes, size, show, target }) {
  const [real, all] = [size(1000, 20), size(1_000_000, 200)];
  const recorded = join(dir, "recorded");
  const began = Date.now();
  await processes.ask("record", "catalog.fill", { dir: recorded, runs: real });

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

  const [browsed, browsedRuns] = [join(dir, "browsed"), size(100_000, 200)];
  cpSync(store, browsed, { recursive: true });
  // The first screen opens the newest runs, so those must be the real ones.
  await grow(sealers.with, browsed, browsedRuns - real, (rows, n) => ({
    ...rows,
    run: { ...rows.run, started: began - n },
  }));
  const opening = await interleave(["ls", "ui"], { rounds: size(5, 1) }, async (name) => {
    if (name === "ui") return timeFirstScreen(browsed, real);
    const { wall } = await processes.time(process.execPath, [CLI, "ls", browsed, "--tag", "user=user-7"]);
    return { wall };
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
  const slower = opening.ui.wall / opening.ls.wall;
  target(`The first screen of ui, ${whole(browsedRuns)} runs`, times(slower), "at most 1.5× ls --tag", slower <= 1.5);
  for (const [name, { most }] of Object.entries(questions)) {
    const { seconds, mebibytes } = asking[name];
    target(`${name}, ${whole(all)} runs`, `${figure(seconds)} s`, `at most ${most} s`, seconds <= most);
    target(`${name}, ${whole(all)} runs: peak memory`, `${figure(mebibytes)} MiB`, "under 500 MiB", mebibytes < 500);
  }
}
