import { type PushResult, push } from "../../manage/index.js";
import { counted } from "../../util/index.js";
import { defineCommand, JSON_FLAG, switchFlag } from "../command.js";
import { printResult, withProgress } from "../terminal.js";
import { failedRunLines, titledList } from "../views/sections.js";

export default defineCommand({
  summary: "Send closed runs from a local folder to a shared store",
  operands: ["FROM", "STORE"],
  flags: {
    remove: switchFlag("Delete each local run once it has been read back from the store"),
    json: JSON_FLAG,
  },
  examples: ["stagewire push runs s3://evidence/prod --remove", "stagewire push runs/RUN_ID /mnt/shared/runs"],
  async run([from, store], flags) {
    const result = await withProgress("Pushing runs", (onProgress) =>
      push(String(from), String(store), { remove: flags.remove, onProgress }),
    );
    printResult(result, flags.json, () => pushView(result));
    return result.failed.length > 0 ? 1 : 0;
  },
});

function pushView({ pushed, present, unclosed, erased, failed, removed, kept = [] }: PushResult): string {
  return [
    `Pushed ${counted(pushed.length, "run")}${present > 0 ? `; ${counted(present, "was", "were")} already there` : ""}.`,
    ...(removed ? [`Removed ${counted(removed.length, "local run")}.`] : []),
    ...titledList(`Kept ${counted(kept.length, "local run")} that the local ledger seals`, kept),
    ...titledList(`Left out ${counted(unclosed.length, "unclosed run")}`, unclosed),
    ...titledList(`Left out ${counted(erased.length, "erased run")}`, erased),
    ...failedRunLines(`${counted(failed.length, "run")} could not be pushed`, failed),
  ].join("\n");
}
