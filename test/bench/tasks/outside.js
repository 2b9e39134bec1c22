// Calls outside any run, in a process that has recorded before, so that every hook is in place.
import assert from "node:assert/strict";
import { payload } from "../payloads.js";
import { timed } from "../sampling.js";

const body = payload(4096, "in", 0);
const post = async () => (await fetch(`${process.env.BENCH_ORIGIN}/post/0`, { method: "POST", body })).text();

let increment = (number) => number + 1;

export async function record({ dir, leaveOpen }) {
  const { run, stage } = await import("stagewire");
  increment = stage("increment", increment);
  const { closed } = await run({ dir, stages: ["post"] }, stage("post", post));
  if (leaveOpen) run({ dir }, () => new Promise(() => {}));
  return closed;
}

export async function calls({ stages, fetches }) {
  const stage = await timed(() => {
    let count = 0;
    for (let done = 0; done < stages; done++) count = increment(count);
    assert.equal(count, stages);
  });
  const fetching = await timed(async () => {
    for (let done = 0; done < fetches; done++) assert.equal((await post()).length, 16_384);
  });
  return { stage: (stage.wall * 1000) / stages, fetch: (fetching.cpu * 1000) / fetches };
}
