// What noticing sockets, children and workers costs a service that uses none of them.
import { interleave } from "../sampling.js";
import { sampleService } from "../service-sample.js";
import { figure, times } from "../table.js";

const MOST = 1.05;

export default async function measure(bench) {
  const rows = [["Service", "Without, ms", "With, ms", "Ratio"]];
  const schedule = { rounds: bench.size(15, 1), warmUp: bench.size(4, 0) };
  for (const [workload, runs] of Object.entries({ rag: bench.size(30, 1), agent: bench.size(6, 1) })) {
    const { packed, "no-floor": without } = await interleave(["no-floor", "packed"], schedule, async (name) => {
      const { cpu } = await sampleService(bench, "service.inTurn", { name, workload, runs });
      return { cpu };
    });
    const ratio = packed.cpu / without.cpu;
    rows.push([workload, figure(without.cpu), figure(packed.cpu), times(ratio)]);
    bench.target(`Noticing other traffic, ${workload}: CPU`, times(ratio), `at most ${times(MOST)}`, ratio <= MOST);
  }
  bench.show("Recorded CPU, without and with the hooks that notice other traffic", rows);
}
