// A pool has all its connections, and perhaps a queue, before the first run.
import { Agent, request } from "undici-6";

const [library, dir, origin, queued] = process.argv.slice(2);
const { run, stage } = await import(library);
const dispatcher = new Agent({ connections: 2 });
const get = async (path) => (await request(origin + path, { dispatcher })).body.text();
const many = (count, call) => Promise.all(Array.from({ length: count }, (_, i) => call(`/${i + 1}/`)));

await many(4, () => get("/nobody"));
await new Promise(setImmediate);
const earlier = many(Number(queued), () => get("/nobody"));
const search = stage("search", get);
const { closed } = await run({ dir, stages: [search] }, () => many(20, search));
await earlier;
console.log(JSON.stringify({ closed: await closed }));
await dispatcher.close();
