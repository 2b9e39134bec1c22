import { compareService } from "../service-costs.js";

export default function measure(bench) {
  return compareService(bench, { workload: "rag", title: "A RAG request", runs: bench.size(30, 1) });
}
