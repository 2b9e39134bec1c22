// One server of a fleet: `node writer.js NAME DIR STORE`. It records runs until its input ends, and prints each.
import { run, stage } from "stagewire";
import { pushTo } from "stagewire/store";

const [name, dir, store] = process.argv.slice(2);
const push = pushTo(store);
const split = stage("split", (text) => text.split(" "));
const count = stage("count", (words) => words.length);

let going = true;
process.stdin.resume().on("end", () => {
  going = false;
});
// Two at a time, so that one run's push overlaps another run's stages.
await Promise.all(
  ["a", "b"].map(async (lane) => {
    for (let n = 0; going; n++) {
      const id = `${name}-${lane}${n}`;
      const options = { dir, id, push, input: `run ${id}`, stages: [split, count] };
      const { complete, error } = await (await run(options, (text) => count(split(text)))).closed;
      console.log(JSON.stringify({ id, complete, pushed: error === undefined }));
    }
  }),
);
