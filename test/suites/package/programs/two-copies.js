// One copy opens the run; the other, as a library's own dependency would, defines a stage in it.
import * as ours from "stagewire";
import * as theirs from "./library/index.js";

if (ours.run === theirs.run) throw new Error("These are one copy");

const get = async (path) => (await fetch(process.argv[2] + path)).text();
const first = ours.stage("first", () => get("/first"));
const second = theirs.stage("second", (text) => {
  ours.current().assert({ seen: text });
  return get("/second");
});
const third = ours.stage("third", () => {
  throw new theirs.Refusal("no evidence");
});

async function pipeline() {
  await second(await first());
  try {
    third();
  } catch {}
}

const runs = await Promise.all([ours, theirs].map(({ run }) => run({ stages: [first, second, third] }, pipeline)));
for (const { closed } of runs) console.log((await closed).dir);
