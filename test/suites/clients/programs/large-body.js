// Moves one large body through a stage, and prints the peak of its memory.
import { run, stage } from "../../../../dist/record.js";

const [dir, origin, direction, mebibytes] = process.argv.slice(2);

async function download() {
  let length = 0;
  for await (const bytes of (await fetch(origin)).body) length += bytes.length;
  return length;
}

async function upload() {
  const { request } = await import("node:http");
  const { pipeline } = await import("node:stream/promises");
  const sending = request(origin, { method: "PUT" });
  const answered = new Promise((done) => sending.on("response", (response) => response.resume().on("end", done)));
  await pipeline(Array(Number(mebibytes)).fill(Buffer.alloc(2 ** 20, "text ")), sending);
  await answered;
}

const move = stage("move", { download, upload }[direction]);
const { closed } = await run({ dir, stages: [move], secrets: ["a-secret-to-search-for"] }, () => move());
console.log(JSON.stringify({ closed: await closed, peak: process.resourceUsage().maxRSS * 1024 }));
