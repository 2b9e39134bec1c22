// How fast a store of the ordinary service's requests replays, against the live service, and in how much memory.
import assert from "node:assert/strict";
import { join } from "node:path";
import { startService, stop, untilPacked } from "../../suites/register/service.js";
import { CLI } from "../processes.js";
import { figure, whole } from "../table.js";

const TURNS = 4;

export default async function measure({ processes, size, show }) {
  const [count, users] = size([2000, 25], [4, 1]);
  const service = await startService();
  /** Gives the requests a second. */
  async function ask(server) {
    let elapsed = 0;
    for (let asked = 0; asked < count; asked += users * TURNS) {
      await service.sql("-c", "truncate messages");
      const began = performance.now();
      await server.traffic(users);
      elapsed += performance.now() - began;
    }
    return count / (elapsed / 1000);
  }

  try {
    const bare = await service.serve([]);
    const liveRate = await ask(bare);
    await stop(bare.child);

    const store = join(service.dir, "runs");
    await ask(await service.serve(["--import", "stagewire/register"]));
    await untilPacked(store, count);
    await service.stopServers();

    const command = [CLI, "replay", store, "--module", "server.mjs", "--json"];
    const options = { cwd: service.dir, env: { ...service.env, PORT: "0" } };
    const { wall, mebibytes, stdout } = await processes.node(command, options);
    assert.equal(JSON.parse(stdout).summary.pass, count);
    show(`${whole(count)} requests of the ordinary service`, [
      ["Answered by", "Requests a second", "Peak MiB"],
      ["The live service, not recorded", figure(liveRate), ""],
      ["stagewire replay, with the loading of the service", figure(count / (wall / 1000)), figure(mebibytes)],
    ]);
  } finally {
    await service.close();
  }
}
