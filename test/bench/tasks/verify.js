import assert from "node:assert/strict";
import { run, stage } from "stagewire";
import { payload } from "../payloads.js";

/** Records one stage called again and again, with 2 KB in and out. */
export async function fill({ dir, calls }) {
  let made = 0;
  const step = stage("step", async (_text) => payload(2048, "out", made++));
  const { closed } = await run({ dir, stages: [step] }, async () => {
    let text = payload(2048, "in", 0);
    while (made < calls) text = await step(text);
  });
  assert.ifError((await closed).error);
  return { dir: (await closed).dir };
}
