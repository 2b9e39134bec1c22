import { compareService } from "../service-costs.js";

export default function measure(bench) {
  return compareService(bench, { workload: "agent", title: "An agent of 30 turns", runs: bench.size(6, 1) });
}
