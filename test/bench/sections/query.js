// A query of 20 rows through pg, against a real PostgreSQL on loopback. Each sample is a new process.
import { execFileSync, spawnSync } from "node:child_process";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { figure, times } from "../table.js";

const CONTENDERS = {
  bare: "Not recorded",
  otel: "OpenTelemetry's instrumentation of pg, which keeps no rows",
  stage: "A packed stage with the rows as its result",
  query: "A recorded query, packed",
};

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export default async function measure(bench) {
  const data = mkdtempSync(join(tmpdir(), "stagewire-postgres-"));
  // PostgreSQL refuses to run as root.
  const uid = process.getuid() || 65534;
  chownSync(data, uid, -1);
  const control = (...args) =>
    spawnSync(join(process.env.TOOLS, "postgres/bin/pg_ctl"), ["-D", data, ...args], {
      uid,
      cwd: data,
      stdio: "ignore",
    });
  control("init", "-o", "--no-sync --username bench");
  control("start", "-o", `-F -h '' -k ${data}`);
  const samples = Object.fromEntries(Object.keys(CONTENDERS).map((name) => [name, []]));
  try {
    for (let round = 0; round < bench.size(5, 1); round++) {
      for (const name of Object.keys(CONTENDERS)) {
        const args = [join(import.meta.dirname, "../query-sample.js"), name, data, bench.dir, bench.size(200, 20)];
        samples[name].push(Number(execFileSync(process.execPath, args.map(String))));
      }
    }
  } finally {
    control("stop", "-m", "fast");
    rmSync(data, { recursive: true });
  }
  const added = (name) => median(samples[name]) - median(samples.bare);
  bench.show("A query of 20 rows, in runs of ten", [
    ["Contender", "CPU, µs", "Added, µs"],
    ...Object.entries(CONTENDERS).map(([name, title]) => [title, figure(median(samples[name])), figure(added(name))]),
  ]);
  const ratio = added("query") / added("stage");
  bench.target("A recorded query: added CPU against a packed stage's", times(ratio), "at most 1×", ratio <= 1);
}
