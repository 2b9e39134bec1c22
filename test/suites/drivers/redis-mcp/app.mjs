// Runs every scenario 20 times at once, and prints what each saw. With RUNS set, each is a recorded run in that folder.
import { inspect } from "node:util";
import { CLIENTS } from "./scenarios.mjs";

const { RUNS, HAND_OVER } = process.env;

async function main() {
  const seen = {};
  for (const [c, [name, connect]] of Object.entries(CLIENTS).entries()) {
    const { client, scenarios, close } = await connect();
    // The first MCP server has started before stagewire is imported.
    const stagewire = RUNS && (await import("stagewire"));
    // A pool is known from the client of its package that was handed over before.
    if (HAND_OVER && !/SDK|redis 4|pool|cluster/.test(name)) stagewire.recordDriver(client);
    for (const [scenario, work] of Object.entries(scenarios)) {
      const recorded = stagewire?.stage("work", work);
      const once = async (id) =>
        recorded
          ? (await stagewire.run({ dir: RUNS, id, stages: [recorded], packed: true }, () => recorded(id))).value
          : work(id);
      const ids = Array.from({ length: 20 }, (_, n) => `c${c}-${scenario}-${n}`);
      const values = await Promise.all(ids.map(once));
      const plain = (value) => inspect(value, { depth: 9 }).replace(/\n\s+at .*?( \{)?$/gm, "$1");
      seen[`${name}: ${scenario}`] = { ids, values: values.map(plain) };
    }
    await close();
  }
  console.log(JSON.stringify(seen));
}

main();
