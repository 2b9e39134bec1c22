// A run of one copy of stagewire calls a stage of each.
const [dir, origin, ...libraries] = process.argv.slice(2);
const copies = await Promise.all(libraries.map((library) => import(library)));
const get = async (name) => (await fetch(`${origin}/${name}`)).text();
const stages = copies.map(({ stage }, i) => stage(`copy${i}`, () => get(`copy${i}`)));
const runs = await Promise.all(
  copies.map(({ run }) => run({ dir, stages }, () => Promise.all(stages.map((each) => each())))),
);
console.log(JSON.stringify({ runs: await Promise.all(runs.map(({ closed }) => closed)) }));
