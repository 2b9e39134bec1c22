import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CLI } from "../processes.js";
import { interleave, pairedRatio } from "../sampling.js";
import { figure, times, whole } from "../table.js";

export default async function measure({ dir, processes, size, show }) {
  const calls = size(10_000, 50);
  const run = await processes.ask("record", "verify.fill", { dir, calls });
  assert.equal(JSON.parse(readFileSync(join(run.dir, "MANIFEST.json"))).chain.length, calls);
  // Each exits with 0 only on PASS.
  const commands = {
    "stagewire verify": [process.execPath, [CLI, "verify", run.dir, "--require", "artifacts"]],
    "onetrace-verify": ["onetrace-verify", ["--require-artifacts", run.dir]],
  };
  const all = await interleave(Object.keys(commands), { rounds: size(3, 1), warmUp: size(1, 0) }, (name) =>
    processes.time(...commands[name]),
  );
  show(`Verifying ${whole(calls)} records with a 2 KB output each, whole process`, [
    ["Command", "ms", "Speed"],
    ...Object.entries(all).map(([name, took]) => [
      name,
      figure(took.wall),
      times(pairedRatio(all["onetrace-verify"], took, "wall")),
    ]),
  ]);
}
