import assert from "node:assert/strict";
import { assertVerifies, recordsOf } from "../checks.js";
import { filesUnder } from "../payloads.js";
import { interleave, median } from "../sampling.js";
import { figure } from "../table.js";

const STATES = { closed: "after a run has closed", open: "while another run is open" };
const LABELS = { bare: "without stagewire", control: "without stagewire, a second process", ...STATES };

export default async function measure({ dir, processes, size, show, target }) {
  for (const name of Object.keys(STATES)) {
    const closed = await processes.ask(name, "outside.record", { dir, leaveOpen: name === "open" });
    await assertVerifies(closed.dir);
    assert.equal(recordsOf(closed.dir)[0].stagewire.exchanges.length, 1, "Capture was not switched on");
  }
  const files = filesUnder(dir);
  const all = await interleave(Object.keys(LABELS), { rounds: size(31, 2), warmUp: size(10, 0) }, (name) =>
    processes.ask(name, "outside.calls", { stages: size(500_000, 1000), fetches: size(100, 5) }),
  );
  assert.deepEqual(filesUnder(dir), files, "A call outside a run was recorded");

  show("Calls outside a run", [
    ["Process", "A stage, µs", "A POST, µs of CPU"],
    ...Object.entries(all).map(([name, costs]) => [LABELS[name], figure(costs.stage), figure(costs.fetch)]),
  ]);
  const control = change(all.control, all.bare);
  for (const [name, state] of Object.entries(STATES)) {
    target(`A stage outside a run, ${state}`, `${figure(all[name].stage)} µs`, "under 1 µs", all[name].stage < 1);
    const { added, error } = change(all[name], all.bare);
    const noise = Math.max(error, Math.abs(control.added));
    target(
      `A fetch outside a run, ${state}`,
      `${figure(added)} µs more`,
      `within the noise, ${figure(noise)} µs`,
      added <= noise,
    );
  }
}

/** The median of the differences in each round, and half the width of its 95% interval by the sign test. */
function change(after, before) {
  const differences = after.samples
    .map(({ fetch }, round) => fetch - before.samples[round].fetch)
    .sort((a, b) => a - b);
  const rank = Math.max(0, Math.floor(differences.length / 2 - 0.98 * Math.sqrt(differences.length)));
  return { added: median(differences), error: (differences.at(-1 - rank) - differences[rank]) / 2 };
}
