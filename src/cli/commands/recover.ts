import { openDirectory } from "../../files/index.js";
import { type RecoverAllResult, type RecoverResult, recover, recoverAll } from "../../manage/index.js";
import { isStoreOrEmpty } from "../../read/index.js";
import { counted } from "../../util/index.js";
import { defineCommand, JSON_FLAG, switchFlag } from "../command.js";
import { printResult, safeLine, withProgress } from "../terminal.js";
import { failedRunLines, titledList } from "../views/sections.js";

export default defineCommand({
  summary: "Close a run whose process died, or each such run of a store",
  operands: ["RUN"],
  flags: {
    force: switchFlag("Recover a run begun on another host, whose process you know has ended"),
    json: JSON_FLAG,
  },
  notes: [
    "It adds a closing record and the manifest, both marked as recovered. Files that no record lists stay where " +
      "they are. Of a packed run it keeps the whole entries and compresses them. A packed run that had already " +
      "closed is only compressed.",
    "Exit codes for one run: 0 it is closed; 2 its writer is alive, it needs --force, or it is damaged. For a " +
      "store: 1 if a run is damaged, 2 if it does not exist, and otherwise 0.",
  ],
  examples: ["stagewire recover runs", "stagewire recover runs/RUN_ID"],
  async run([operand], { force, json }) {
    const location = String(operand);
    if (!(await holdsRuns(location))) {
      const result = await recover(location, { force });
      printResult(result, json, () => recoverView(result));
      return 0;
    }
    const result = await withProgress("Recovering runs", (onProgress) => recoverAll(location, { force, onProgress }));
    printResult(result, json, () => recoverAllView(result));
    return result.left.some(({ code }) => code === "run-is-damaged") ? 1 : 0;
  },
});

async function holdsRuns(location: string): Promise<boolean> {
  const files = await openDirectory(location).catch(() => undefined);
  return files !== undefined && isStoreOrEmpty(files);
}

function recoverView({ dir, state, records, gaps }: RecoverResult): string {
  if (state === "closed") return `${safeLine(dir)} is closed already. Nothing was changed.`;
  return [
    ...gaps.map((node) => `gap: ${safeLine(node)}`),
    `Recovered ${safeLine(dir)}: ${counted(records, "record")}, ${counted(gaps.length, "gap")}, marked incomplete.`,
  ].join("\n");
}

function recoverAllView({ recovered, left }: RecoverAllResult): string {
  const live = left.flatMap(({ id, code }) => (code === "run-is-live" ? id : []));
  const others = left.filter(({ code }) => code !== "run-is-live");
  return [
    ...titledList(
      `Recovered ${counted(recovered.length, "run")}, marked incomplete`,
      recovered.map(({ dir }) => dir),
    ),
    ...(recovered.length === 0 ? ["Nothing to recover."] : []),
    ...titledList(`Left ${counted(live.length, "run")} whose process is alive`, live),
    ...failedRunLines(`${counted(others.length, "run")} could not be recovered`, others),
  ].join("\n");
}
