// What `--import stagewire/register` costs an ordinary service, a light one, and a request that leaves no file.
import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync, existsSync } from "node:fs";
import { Agent, get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startService, untilPacked } from "../../suites/register/service.js";
import { here } from "../processes.js";
import { interleave, pairedRatio } from "../sampling.js";
import { figure, times } from "../table.js";

const FLAGS = { bare: [], recorded: ["--import", "stagewire/register"] };
const CONNECTIONS = 8;

export default async function measure(bench) {
  const service = await startService();
  const store = join(service.dir, "runs");
  let runs = 0;
  const rows = [["Request", "Bare, ms of CPU", "With the flag, ms of CPU", "Against bare"]];

  /** `send` makes requests of one server, and says how many. Each leaves a run, unless `isIdle`. */
  async function compare(title, script, send, { isIdle = false } = {}) {
    const servers = {};
    for (const [name, flags] of Object.entries(FLAGS))
      servers[name] = await service.serve(["--import", here("report-cpu.js"), ...flags], script);
    const schedule = { rounds: bench.size(15, 1), warmUp: bench.size(4, 0) };
    const { bare, recorded } = await interleave(Object.keys(FLAGS), schedule, async (name) => {
      const before = await cpuOf(servers[name]);
      const count = await send(servers[name]);
      if (name === "recorded" && !isIdle) runs += count;
      // Compression is part of the cost.
      await untilPacked(store, runs);
      return { cpu: ((await cpuOf(servers[name])) - before) / count };
    });
    rows.push([title, figure(bare.cpu), figure(recorded.cpu), times(pairedRatio(recorded, bare, "cpu"))]);
  }

  try {
    const hello = here("../suites/register/apps/hello.js");
    const askIdle = ({ origin }) => askOften(origin, bench.size(300, 5));
    await compare("An Express route that calls nothing", hello, askIdle, { isIdle: true });
    assert(!existsSync(store), "a request that called nothing left a file");
    await compare("A chat request of the ordinary service", "server.mjs", async ({ traffic }) => {
      const users = bench.size(10, 1);
      await service.sql("-c", "truncate messages");
      await traffic(users);
      return 4 * users;
    });
    // There it finds the service's packages.
    copyFileSync(here("apps/light.js"), join(service.dir, "light.mjs"));
    await compare("A route of ten small queries", "light.mjs", ({ origin }) => askOften(origin, bench.size(15, 1)));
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
