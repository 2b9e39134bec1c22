// How fast a store of the ordinary service's requests replays, against the live service, and in how much memory.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { linkSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { COMMAND, startService, stop, untilPacked } from "../../suites/register/service.js";
import { here } from "../processes.js";
import { figure, times, whole } from "../table.js";

const TURNS = 4;
const FLAT_MIB = 16;

export default async function measure(bench) {
  const [few, many] = [bench.size(1000, 4), bench.size(10_000, 8)];
  const users = bench.size(25, 1);
  const service = await startService();
  /** Gives the seconds that `count` requests took. */
  async function ask(server, count) {
    let elapsed = 0;
    for (let asked = 0; asked < count; asked += users * TURNS) {
      await service.sql("-c", "truncate messages");
      const began = performance.now();
      await server.traffic(users);
      elapsed += performance.now() - began;
    }
    return elapsed / 1000;
  }

  try {
    const bare = await service.serve([]);
    await ask(bare, few);
    const liveRate = few / (await ask(bare, few));
    await stop(bare.child);

    const [all, some] = [join(service.dir, "runs"), join(service.dir, "some")];
    await ask(await service.serve(["--import", "stagewire/register"]), many);
    await untilPacked(all, many);
    await service.stopServers();
    mkdirSync(some);
    const packed = readdirSync(all).filter((name) => name.endsWith(".tar.br"));
    for (const name of packed.slice(0, few)) linkSync(join(all, name), join(some, name));

    const [small, large] = [await replay(service, some, few), await replay(service, all, many)];
    const row = ({ count, rate, mib }) => [`Replay of ${whole(count)} runs`, figure(rate), figure(mib)];
    bench.show("Replaying a store", [
      ["", "Requests a second", "Peak MiB"],
      ["The live service", figure(liveRate), ""],
      row(small),
      row(large),
    ]);
    const [ratio, growth] = [large.rate / liveRate, large.mib - small.mib];
    bench.target("Replays a second, against the live service", times(ratio), `at least ${times(0.5)}`, ratio >= 0.5);
    const title = `Memory of a replay, from ${whole(few)} runs to ${whole(many)}`;
    bench.target(title, `${figure(growth)} MiB more`, `under ${FLAT_MIB} MiB more`, growth < FLAT_MIB);
  } finally {
    await service.close();
  }
}

/** The whole command is timed, with the loading of the service. */
async function replay({ dir, env }, store, count) {
  const args = ["--import", here("report-memory.js"), COMMAND, "replay", store, "--module", "server.mjs", "--json"];
  const began = performance.now();
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, {
    cwd: dir,
    env: { ...env, PORT: "0" },
    maxBuffer: 2 ** 28,
  });
  const rate = count / ((performance.now() - began) / 1000);
  assert.equal(JSON.parse(stdout).summary.pass, count);
  return { count, rate, mib: Number(/peak KiB: (\d+)/.exec(stderr)[1]) / 1024 };
}
