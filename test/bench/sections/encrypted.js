// What encrypting adds to a packed run of each service.
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { withKeys } from "stagewire/read";
import { interleave, median } from "../sampling.js";
import { sampleService } from "../service-sample.js";
import { figure, times } from "../table.js";

const MOST = 1.1;
const SERVICES = [
  { workload: "rag", title: "A RAG request", runs: 30 },
  { workload: "agent", title: "An agent of 30 turns", runs: 6 },
];

export default async function measure(bench) {
  const identity = await generateX25519Identity();
  const options = { encrypted: { encrypt: { to: [await identityToRecipient(identity)] } } };
  const rows = [["Service", "Packed, ms of CPU", "Encrypted, ms of CPU"]];
  for (const { workload, title, runs } of SERVICES) {
    const schedule = { rounds: bench.size(15, 1), warmUp: bench.size(4, 0) };
    const { packed, encrypted } = await interleave(["packed", "encrypted"], schedule, (name) =>
      withKeys({ identity }, () =>
        sampleService(bench, "service.inTurn", { name, workload, runs: bench.size(runs, 1), ...options[name] }),
      ),
    );
    const ratio = median(encrypted.samples.map(({ cpu }, round) => cpu / packed.samples[round].cpu));
    rows.push([title, figure(packed.cpu), figure(encrypted.cpu)]);
    bench.target(`${title}, encrypted: CPU against packed`, times(ratio), `at most ${times(MOST)}`, ratio <= MOST);
  }
  bench.show("Encrypting to one recipient", rows);
}
