// What `--import stagewire/register` costs an ordinary service, and a request that leaves no file.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { Agent, get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startService, untilPacked } from "../../suites/register/service.js";
import { here } from "../processes.js";
import { interleave, median } from "../sampling.js";
import { figure, times } from "../table.js";

const FLAGS = { bare: [], recorded: ["--import", "stagewire/register"] };
const CONNECTIONS = 8;

export default async function measure(bench) {
  const service = await startService();
  const store = join(service.dir, "runs");
  const rows = [["Request", "Bare, ms of CPU", "With the flag, ms of CPU"]];

  /** `send` makes requests of one server, and says how many. */
  async function compare(title, most, script, send) {
    const servers = {};
    for (const [name, flags] of Object.entries(FLAGS))
      servers[name] = await service.serve(["--import", here("report-cpu.js"), ...flags], script);
    const schedule = { rounds: bench.size(15, 1), warmUp: bench.size(4, 0) };
    const { bare, recorded } = await interleave(Object.keys(FLAGS), schedule, async (name) => {
      const before = await cpuOf(servers[name]);
      const count = await send(servers[name], name);
      return { cpu: ((await cpuOf(servers[name])) - before) / count };
    });
    const ratio = median(recorded.samples.map(({ cpu }, round) => cpu / bare.samples[round].cpu));
    rows.push([title, figure(bare.cpu), figure(recorded.cpu)]);
    bench.target(`${title}, with the flag: CPU against bare`, times(ratio), `at most ${times(most)}`, ratio <= most);
  }

  try {
    await compare("An Express route that calls nothing", 1.1, here("../suites/register/apps/hello.js"), ({ origin }) =>
      askOften(origin, bench.size(500, 5)),
    );
    assert(!existsSync(store), "a request that called nothing left a file");
    let recorded = 0;
    await compare("A chat request of the ordinary service", 1.5, "server.mjs", async ({ traffic }, name) => {
      const users = bench.size(10, 1);
      await service.sql("-c", "truncate messages");
      await traffic(users);
      if (name === "recorded") recorded += 4 * users;
      // Compression is part of the cost.
      await untilPacked(store, recorded);
      return 4 * users;
    });
  } finally {
    await service.close();
  }
  bench.show("The flag", rows);
}

async function cpuOf({ child }) {
  child.send("cpu");
  return (await once(child, "message"))[0];
}

async function askOften(origin, each) {
  const agent = new Agent({ keepAlive: true });
  const ask = async () => {
    for (let i = 0; i < each; i++) assert.equal(await text((await once(get(origin, { agent }), "response"))[0]), "ok");
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, ask));
  agent.destroy();
  return CONNECTIONS * each;
}
