import assert from "node:assert/strict";
import { readJson } from "../checks.js";
import { interleave } from "../sampling.js";
import { figure, times, whole } from "../table.js";

export default async function measure({ dir, processes, size, show, target }) {
  const lengths = size([1000, 10_000, 100_000], [10, 30, 100]);
  // Short runs are repeated, and all share two processes, so that no length has warmer code than another.
  const leastCalls = size(20_000, 30);
  const recordAndVerify = async (calls) => {
    const runs = Math.ceil(leastCalls / calls);
    const costs = { recording: 0, verifying: 0 };
    for (let done = 0; done < runs; done++) {
      const run = await processes.ask("record", "bulk.chain", { dir, calls });
      assert.equal(readJson(run.dir, "MANIFEST.json").chain.length, calls);
      const check = await processes.ask("verify", "bulk.verifying", { dir: run.dir });
      costs.recording += (run.wall * 1000) / (runs * calls);
      costs.verifying += (check.wall * 1000) / (runs * calls);
    }
    return costs;
  };
  await recordAndVerify(lengths[0]);
  const all = await interleave(lengths, { rounds: size(3, 1) }, recordAndVerify);

  show("One run of many calls, with 2 KB in and out", [
    ["Calls", "Recording, µs a stage", "Verifying, µs a stage"],
    ...lengths.map((length) => [whole(length), figure(all[length].recording), figure(all[length].verifying)]),
  ]);
  for (const work of ["recording", "verifying"]) {
    const costs = lengths.map((length) => all[length][work]);
    const spread = Math.max(...costs) / Math.min(...costs);
    const measure = `Runs of ${lengths.map(whole).join(", ")} calls: dearest stage against cheapest, ${work}`;
    target(measure, times(spread), "at most 1.3×", spread <= 1.3);
  }
}
