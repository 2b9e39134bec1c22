import { review } from "../../anchor/index.js";
import { defineCommand, JSON_FLAG, switchFlag } from "../command.js";
import { ACCEPT_FLAG } from "../flags.js";
import { printResult, withProgress } from "../terminal.js";
import { reviewView } from "../views/review.js";

export default defineCommand({
  summary: "Scan a run or a store for secrets and personal data before it is anchored",
  operands: ["PATH"],
  flags: {
    accept: ACCEPT_FLAG,
    all: switchFlag("Of a store, also the runs that are anchored already"),
    json: JSON_FLAG,
  },
  examples: ["stagewire review runs/RUN_ID", "stagewire review runs --accept email"],
  async run([path], { accept, all, json }) {
    const result = await withProgress("Scanned", (onProgress) => review(path as string, { accept, all, onProgress }));
    printResult(result, json, () => reviewView(result));
    return result.findings.every(({ accepted }) => accepted) ? 0 : 1;
  },
});
