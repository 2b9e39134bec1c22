// Questions of a large store, which its catalog answers.
import assert from "node:assert/strict";
import { join } from "node:path";
import { seal } from "stagewire/store";
import { grow } from "../growing.js";
import { CLI } from "../processes.js";
import { interleave } from "../sampling.js";
import { figure, whole } from "../table.js";

export default async function measure({ dir, processes, size, show }) {
  const [real, all] = size([1000, 100_000], [20, 200]);
  const store = join(dir, "runs");
  await processes.ask("record", "catalog.fill", { dir: store, runs: real });
  await seal(store);
  const bytes = await grow(dir, store, all - real);
  const checks = {
    "ls --tag user=user-7": ({ runs }) => assert.equal(runs.length, real / 10),
    "usage --by model": ({ total }) => assert.equal(total.calls, all),
  };
  const asking = await interleave(Object.keys(checks), { rounds: size(3, 1) }, async (question) => {
    const { stdout, ...costs } = await processes.node([CLI, ...question.split(" "), store, "--json"]);
    checks[question](JSON.parse(stdout));
    return costs;
  });
  show(
    `${whole(all)} packed runs of three stages and one model call; the catalog has ${figure(bytes / all)} bytes a run`,
    [
      ["Question", "Seconds", "Peak MiB"],
      ...Object.entries(asking).map(([name, { wall, mebibytes }]) => [name, figure(wall / 1000), figure(mebibytes)]),
    ],
  );
}
