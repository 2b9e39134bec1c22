// Times sealing and verifying a large store: `node test/suites/ledger/scale.js 100000`. Too slow for every commit.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run, stage } from "stagewire";
import { seal } from "stagewire/store";
import { verify } from "stagewire/verify";

const runs = Number(process.argv[2] ?? 10_000);
const dir = mkdtempSync(join(tmpdir(), "stagewire-"));
const double = stage("double", (n) => n * 2);

async function timed(step, work) {
  const [cpuBefore, started] = [process.cpuUsage(), performance.now()];
  const result = await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  const [cpu, wall] = [(user + system) / 1e6, (performance.now() - started) / 1e3].map((s) => s.toFixed(1));
  const peak = Math.round(process.resourceUsage().maxRSS / 1024);
  console.log(`${step}: ${cpu} s CPU, ${wall} s wall, peak so far ${peak} MiB`, result ?? "");
}

try {
  await timed(`record ${runs}`, async () => {
    for (let input = 0; input < runs; input++) await (await run({ dir, input, stages: [double] }, double)).closed;
  });
  await timed("seal", async () => (await seal(dir)).batches.map((batch) => batch.runs));
  await timed("verify", async () => (await verify(dir)).summary);
} finally {
  rmSync(dir, { recursive: true });
}
