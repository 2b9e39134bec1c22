import { openStore } from "../../files/index.js";
import { recover, recoverAll } from "../../manage/index.js";
import { isStore } from "../../read/index.js";
import { defineCommand, JSON_FLAG } from "../command.js";
import { print, printJson, withProgress } from "../terminal.js";
import { recoverAllView, recoverView } from "../views/store.js";

export default defineCommand({
  summary: "Close a run whose process died, or each such run of a store",
  operands: ["RUN"],
  flags: {
    force: { type: "boolean", help: "Recover a run begun on another host, whose process you know has ended" },
    json: JSON_FLAG,
  },
  examples: ["stagewire recover runs", "stagewire recover runs/RUN_ID"],
  async run([operand], { force, json }) {
    const location = String(operand);
    if (!(await holdsRuns(location))) {
      const result = await recover(location, { force });
      if (json) printJson(result);
      else print(recoverView(result));
      return 0;
    }
    const result = await withProgress("Recovering runs", (onProgress) => recoverAll(location, { force, onProgress }));
    if (json) printJson(result);
    else print(recoverAllView(result));
    return result.left.some(({ code }) => code === "run-is-damaged") ? 1 : 0;
  },
});

function holdsRuns(location: string): Promise<boolean> {
  return openStore(location).then(isStore, () => false);
}
