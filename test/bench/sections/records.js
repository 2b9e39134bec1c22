import assert from "node:assert/strict";
import { readJson } from "../checks.js";
import { CLI } from "../processes.js";
import { interleave } from "../sampling.js";
import { figure, times, whole } from "../table.js";

export default async function measure({ dir, processes, size, show, target }) {
  const calls = size(10_000, 50);
  const run = await processes.ask("stagewire", "bulk.chain", { dir, calls });
  assert.equal(readJson(run.dir, "MANIFEST.json").chain.length, calls);
  // Each exits with 0 only on PASS.
  const commands = {
    "stagewire verify": [process.execPath, [CLI, "verify", run.dir, "--require", "artifacts"]],
    "onetrace-verify": ["onetrace-verify", ["--require-artifacts", run.dir]],
  };
  const all = await interleave(Object.keys(commands), { rounds: size(3, 1), warmUp: size(1, 0) }, (name) =>
    processes.time(...commands[name]),
  );
  const title = `Verifying ${whole(calls)} records`;
  show(`${title} with a 2 KB output each, whole process`, [
    ["Command", "ms"],
    ...Object.entries(all).map(([name, { wall }]) => [name, figure(wall)]),
  ]);
  const speed = all["onetrace-verify"].wall / all["stagewire verify"].wall;
  target(`${title}: speed against onetrace-verify`, times(speed), "at least 4×", speed >= 4);
}
