// Three runs share a p-queue that was made before the first of them, or whose library is loaded only in it.
import { setTimeout as sleep } from "node:timers/promises";
import { current, run, stage } from "../../../../dist/record.js";

const [dir, name, when] = process.argv.slice(2);
async function makeQueue() {
  const { default: exported } = await import(name);
  return new (exported.default ?? exported)({ concurrency: 1, autoStart: when !== "paused" });
}
let queue = when === "late" ? undefined : makeQueue();
await queue;
const whose = stage("whose", async () => {
  queue ??= makeQueue();
  return (await queue).add(() => sleep(5).then(() => current().runId));
});
const running = Promise.all([1, 2, 3].map(() => run({ dir, stages: [whose] }, whose)));
if (when === "paused") await sleep(5).then(async () => (await queue).start());
const results = (await running).map(async ({ id, value, closed }) => [value === id, (await closed).complete]);
console.log(JSON.stringify(await Promise.all(results)));
