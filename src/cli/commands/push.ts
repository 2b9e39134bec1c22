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
  notes: [
    "FROM is a local store or one run, and STORE is a folder or s3://bucket/prefix. For encrypted runs, --keys " +
      "says where their keys go.",
    "A run that is already there is compared by its manifest and the sizes of its files, and its new signatures " +
      "and anchors are sent. A file with other bytes is a conflict, and is never overwritten. A folder's manifest " +
      "goes last, so a half-sent run shows as unclosed. A local ledger stays local. --remove keeps a run that is " +
      "unclosed, erased, in conflict or sealed in a local ledger, and is safe beside seal.",
    "A bucket needs the package @aws-sdk/client-s3 and AWS_REGION (us-east-1 for MinIO). With AWS_ENDPOINT_URL, " +
      "the bucket's name goes in the path. AWS_MAX_ATTEMPTS sets the tries for each request. " +
      "AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED=true silences the SDK's notice on Node 20.",
    "Exit codes: 0 every closed run is there; 1 a run failed or is in conflict; 2 an error stopped the command.",
  ],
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
