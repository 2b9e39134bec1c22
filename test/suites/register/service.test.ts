import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { FLAG, runsIn } from "../../integrations/register/support.js";
import { stagewire } from "../../support/project.js";
import { API_KEY, DATABASE_PASSWORD, SERVICE, startService } from "./service.js";

test.skipIf(!existsSync(SERVICE) && process.env.CI !== "true")("an ordinary service, unchanged", async () => {
  const service = await startService();
  onTestFinished(service.close);
  const store = join(service.dir, "runs");
  const bare = await (await service.serve([])).traffic(3);
  await service.sql("-c", "truncate messages");
  const server = await service.serve(FLAG);
  expect(await (await fetch(`${server.origin}/health`)).text()).toBe("ok");
  expect(await server.traffic(3)).toBe(bare);

  const runs = await runsIn(store, 12);
  const hashes = (await service.sql("-Atc", "select substr(password_hash, 8, 32) from users limit 3")).stdout
    .trim()
    .split("\n");
  for (const run of runs) {
    expect(run.complete, (await stagewire("show", run.dir)).stdout).toBe(true);
    expect(run.stages.map(({ name }) => name)).toEqual(
      expect.arrayContaining(["request", "stagewire.sql", "stagewire.redis"]),
    );
    const stored = brotliDecompressSync(readFileSync(`${run.dir}.tar.br`)).toString();
    expect(JSON.stringify(await run.stages.at(-1).args()), "the job that it queues after the response").toContain(
      "bull:summaries:wait",
    );
    for (const secret of [API_KEY, DATABASE_PASSWORD, "9fK2mQ7xLp4Zr8VbT", ...hashes])
      expect(stored.includes(secret), secret).toBe(false);
  }

  const found = async (...filters: string[]) => {
    const { stdout } = await stagewire("ls", store, ...filters);
    return runs.filter(({ id }) => stdout.includes(id));
  };
  expect(await found("--tag", "user=u-2")).toHaveLength(4);
  expect(await found("--tag", "conversation=c-2", "--grep", "Order A2 was refunded")).toHaveLength(1);

  const policy = join(service.dir, "policy.json");
  writeFileSync(policy, JSON.stringify({ before: { refund_order: ["order_status"] } }));
  // Each refund was made without a look at the order, which only other runs took.
  const { code, stdout } = await stagewire("verify", store, "--policy", policy);
  const refunds = await found("--grep", "was refunded");
  const failed = stdout.split("\n").filter((line) => line.includes("FAIL") && line.includes("refund_order"));
  expect([code, refunds.length], stdout).toEqual([1, 3]);
  expect(
    runs.filter(({ id }) => failed.join().includes(id)),
    stdout,
  ).toEqual(refunds);
});

test.skipIf(!existsSync(SERVICE) && process.env.CI !== "true")(
  "a driver that is imported as an ES module",
  async () => {
    const service = await startService();
    onTestFinished(service.close);
    for (const [count, flag] of ["--import", "--require"].entries()) {
      const { origin } = await service.serve(
        [flag, "stagewire/register"],
        join(import.meta.dirname, "apps/postgres.js"),
      );
      expect(await (await fetch(origin)).text()).toBe("User 7");
      const run = (await runsIn(join(service.dir, "runs"), count + 1))[count];
      expect([run.complete, run.outcomes]).toEqual([true, { "stagewire.sql": "ok", request: "ok" }]);
    }
  },
);
