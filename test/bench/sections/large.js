import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { recordsOf } from "../checks.js";
import { CLI, here } from "../processes.js";
import { interleave } from "../sampling.js";
import { figure, whole } from "../table.js";

export default async function measure(bench) {
  const { processes, size, show, target } = bench;
  const [few, many] = size([256, 2048], [6, 12]);
  const [small, large] = [await recordFile(bench, few), await recordFile(bench, many)];
  const verify = async ({ dir }) => {
    const args = ["--require", here("tasks/peak-memory.cjs"), CLI, "verify", dir, "--require", "artifacts"];
    // Through a shell, since a direct child inherits this large process's peak.
    const { wall, stderr } = await processes.time("sh", ["-c", '"$@" || exit', "sh", process.execPath, ...args]);
    return { wall, memory: Number(stderr.trim().split("\n").at(-1)) };
  };
  const takers = {
    small: () => verify(small),
    large: () => verify(large),
    async openssl() {
      const { wall, stdout } = await processes.time("openssl", ["dgst", "-sha256", join(large.dir, large.file)]);
      assert.equal(`sha256:${stdout.trim().slice(-64)}`, large.digest);
      return { wall };
    },
  };
  const all = await interleave(Object.keys(takers), { rounds: size(5, 1), warmUp: size(1, 0) }, (name) =>
    takers[name](),
  );

  const rate = (mebibytes, { wall }) => figure((mebibytes * 1000) / wall);
  show("One large artifact in the page cache, whole process", [
    ["Command", "MiB", "MiB/s", "Peak memory, MiB"],
    ["stagewire verify", whole(few), rate(few, all.small), figure(all.small.memory)],
    ["stagewire verify", whole(many), rate(many, all.large), figure(all.large.memory)],
    ["openssl dgst -sha256", whole(many), rate(many, all.openssl), ""],
  ]);
  const share = (100 * all.openssl.wall) / all.large.wall;
  target(`Verifying ${whole(many)} MiB: speed against openssl dgst`, `${figure(share)}%`, "at least 80%", share >= 80);
  const growth = all.large.memory - all.small.memory;
  const measure = `Verifying ${whole(many)} MiB: peak memory beyond that for ${whole(few)} MiB`;
  target(measure, `${figure(growth)} MiB`, "flat: under 16 MiB", growth < 16);
}

async function recordFile({ dir, processes }, mebibytes) {
  const path = join(dir, "source.bin");
  const block = randomBytes(2 ** 20);
  for (let written = 0; written < mebibytes; written++) appendFileSync(path, block);
  const run = await processes.ask("stagewire", "bulk.file", { dir, path });
  rmSync(path);
  const entry = recordsOf(run.dir)[0].outputs.find(({ name }) => name === "large.bin");
  assert.equal(Number(entry.bytes), mebibytes * 2 ** 20);
  return { dir: run.dir, ...entry };
}
