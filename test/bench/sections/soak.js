import assert from "node:assert/strict";
import { assertVerifies, runsIn } from "../checks.js";
import { figure, whole } from "../table.js";

export default async function measure({ dir, processes, size, show, target }) {
  const [runs, atOnce, parts] = size([100_000, 500, 5], [100, 25, 2]);
  const states = [];
  while (states.length < parts) {
    states.push(await processes.ask("stagewire", "soak.record", { dir, runs: runs / parts, atOnce }));
  }
  const recorded = runsIn(dir);
  assert.equal(recorded.length, runs);
  for (const run of recorded) await assertVerifies(run);

  show(`Runs of one stage in one process, ${atOnce} at a time; every tenth makes a POST. All ${whole(runs)} verify`, [
    ["After runs", "Heap and buffers, MiB", "Descriptors"],
    ...states.map(({ runs, heap, descriptors }) => [whole(runs), figure(heap), whole(descriptors)]),
  ]);
  const growth = (key) => states.at(-1)[key] - states[0][key];
  const span = `From run ${whole(states[0].runs)} to run ${whole(runs)}`;
  target(`${span}: growth of the heap`, `${figure(growth("heap"))} MiB`, "none: under 1 MiB", growth("heap") < 1);
  target(`${span}: growth of descriptors`, whole(growth("descriptors")), "none", growth("descriptors") <= 0);
}
