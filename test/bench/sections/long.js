// An agent that sends its whole history on each of many turns, so that a small conversation makes a huge run.
import { join } from "node:path";
import { bytesOnDisk, runsIn } from "../checks.js";
import { CLI, here } from "../processes.js";
import { figure, whole } from "../table.js";

export default async function measure({ dir, processes, size, show }) {
  const turns = size(1000, 5);
  const store = join(dir, "runs");
  const rows = [["Process", "Seconds", "Peak MiB"]];
  async function add(title, ...args) {
    const { wall, mebibytes } = await processes.node(args, { env: { BENCH_TURNS: String(turns) } });
    rows.push([title, figure(wall / 1000), figure(mebibytes)]);
  }
  await add("The agent, not recorded", here("apps/ask-long-agent.js"));
  await add("The agent, recorded", here("apps/ask-long-agent.js"), store);
  const [run] = runsIn(store);
  await add("stagewire verify", CLI, "verify", run, "--require", "complete,artifacts");
  await add("stagewire replay", CLI, "replay", run, "--module", here("apps/long-agent.js"), "--timeout", "300");
  show(`An agent of ${whole(turns)} turns, packed: ${figure(bytesOnDisk(store) / 1e6)} MB on disk`, rows);
}
