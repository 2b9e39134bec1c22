import assert from "node:assert/strict";
import { assertVerifies, recordsOf } from "../checks.js";
import { marksIn, textUnder } from "../payloads.js";
import { interleave } from "../sampling.js";
import { figure, times, whole } from "../table.js";

export default async function measure(bench) {
  await sets(bench);
  await embeddings(bench);
}

async function sets({ dir, processes, size, show, target }) {
  const counts = size([5000, 50_000], [50, 500]);
  const all = await interleave(counts, { rounds: size(5, 1), warmUp: size(1, 0) }, async (count) => {
    const run = await processes.ask(`set-${count}`, "bulk.set", { dir, count });
    assert.equal(new Set(marksIn(textUnder(run.dir))).size, count, "The set lacks documents");
    await assertVerifies(run.dir);
    return { wall: run.wall, each: (run.wall * 1000) / count };
  });
  show("One set of 1 KB documents with its Merkle root, on disk", [
    ["Documents", "ms", "µs a document"],
    ...counts.map((count) => [whole(count), figure(all[count].wall), figure(all[count].each)]),
  ]);
  const ratio = all[counts[1]].each / all[counts[0]].each;
  const measure = `A document in a set of ${whole(counts[1])}, against one of ${whole(counts[0])}`;
  target(measure, times(ratio), "linear: at most 1.3×", ratio <= 1.3);
}

async function embeddings({ dir, processes, size, show, target }) {
  const count = size(1000, 10);
  const all = await interleave(
    ["JSON.stringify", "stagewire"],
    { rounds: size(7, 1), warmUp: size(1, 0) },
    async (name) => {
      const run = await processes.ask(name, "bulk.embeddings", { dir, count, name });
      if (run.dir) {
        await assertVerifies(run.dir);
        assert.ok(Number(recordsOf(run.dir)[0].outputs[0].bytes) >= count * 1536 * 4, "The embeddings were not kept");
      }
      return run;
    },
  );
  const title = `${whole(count)} embeddings of 1,536 floats`;
  show(`${title}, as plain arrays`, [
    ["Contender", "ms"],
    ...Object.entries(all).map(([name, { wall }]) => [name, figure(wall)]),
  ]);
  const ratio = all.stagewire.wall / all["JSON.stringify"].wall;
  target(`${title} on disk, against JSON.stringify`, times(ratio), "at most 3×", ratio <= 3);
}
