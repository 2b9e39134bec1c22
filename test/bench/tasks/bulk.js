// One large run or one large value at a time. Results are milliseconds.
import assert from "node:assert/strict";
import { current, run, stage } from "stagewire";
import { assertVerifies } from "../checks.js";
import { payload } from "../payloads.js";
import { timed } from "../sampling.js";

async function record(dir, step, work) {
  const { value, wall } = await timed(async () => (await run({ dir, stages: [step] }, work)).closed);
  assert.ifError(value.error);
  return { wall, dir: value.dir };
}

/** One stage called again and again, with 2 KB in and out. */
export function chain({ dir, calls }) {
  let made = 0;
  const step = stage("step", async (_text) => payload(2048, "out", made++));
  return record(dir, step, async () => {
    let text = payload(2048, "in", 0);
    while (made < calls) text = await step(text);
  });
}

export const verifying = ({ dir }) => timed(() => assertVerifies(dir));

export function set({ dir, count }) {
  const documents = Array.from({ length: count }, (_, id) => ({ id, text: payload(1024, "in", id) }));
  const step = stage("index", () => current().set("documents", documents));
  return record(dir, step, () => step());
}

let vectors;

export function embeddings({ dir, count, name }) {
  vectors ??= Array.from({ length: count }, (_, row) =>
    Array.from({ length: 1536 }, (_, column) => Math.fround(Math.sin(row * 1536 + column) / 10)),
  );
  if (name === "JSON.stringify") return timed(() => JSON.stringify(vectors).length);
  const step = stage("embed", () => vectors);
  return record(dir, step, () => step());
}

export function file({ dir, path }) {
  const step = stage("export", () => current().file(path, { as: "output", name: "large.bin" }));
  return record(dir, step, () => step());
}
