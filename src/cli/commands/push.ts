import { push } from "../../manage/index.js";
import { defineCommand, JSON_FLAG } from "../command.js";
import { print, printJson, withProgress } from "../terminal.js";
import { pushView } from "../views/store.js";

export default defineCommand({
  summary: "Send closed runs from a local folder to a shared store",
  operands: ["FROM", "STORE"],
  flags: {
    remove: { type: "boolean", help: "Delete each local run once it has been read back from the store" },
    json: JSON_FLAG,
  },
  examples: ["stagewire push runs s3://evidence/prod --remove", "stagewire push runs/RUN_ID /mnt/shared/runs"],
  async run([from, store], flags) {
    const result = await withProgress("Pushing runs", (onProgress) =>
      push(String(from), String(store), { remove: flags.remove, onProgress }),
    );
    if (flags.json) printJson(result);
    else print(pushView(result));
    return result.failed.length > 0 ? 1 : 0;
  },
});
