import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { setImmediate, setTimeout } from "node:timers/promises";
import { run, stage } from "stagewire";
import { API_KEY, payload } from "../payloads.js";

let started = 0;

/** Every tenth call goes over HTTP, on a connection that the server then closes. */
const answer = stage("answer", async (number, body) => {
  await setImmediate();
  if (number % 10 !== 0) return payload(2048, "out", number);
  const request = { method: "POST", headers: { authorization: `Bearer ${API_KEY}` }, body };
  return (await fetch(`${process.env.BENCH_ORIGIN}/once/${number}`, request)).text();
});

/** Records `runs` more runs, and gives what the process then holds. */
export async function record({ dir, runs, atOnce }) {
  const last = started + runs;
  const lane = async () => {
    while (started < last) {
      const number = started++;
      const { closed } = await run({ dir, stages: [answer] }, () => answer(number, payload(2048, "in", number)));
      assert.ifError((await closed).error);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, lane));
  // Finalizers and undici's coarse timers let go only a while after a collection.
  for (let pass = 0; pass < 3; pass++) {
    await setTimeout(500);
    globalThis.gc();
  }
  const { heapUsed, external } = process.memoryUsage();
  return { runs: started, heap: (heapUsed + external) / 2 ** 20, descriptors: readdirSync("/dev/fd").length };
}
