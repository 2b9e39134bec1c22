import { openRuns } from "stagewire/read";

for await (const run of openRuns("runs", { tags: { user: "u-17" }, newestFirst: true, limit: 10 })) {
  console.log(run.id, await run.input(), await run.output());
  for (const stage of run.stages) {
    console.log(stage.node, stage.outcome, await stage.args(), await stage.result(), await stage.modelCalls());
  }
}
