import { type RekeyResult, rekey } from "../../manage/index.js";
import { counted } from "../../util/index.js";
import { defineCommand, JSON_FLAG, listFlag, UsageError } from "../command.js";
import { printResult, withProgress } from "../terminal.js";
import { failedRunLines, titledList } from "../views/sections.js";

export default defineCommand({
  summary: "Change who can open encrypted runs, by writing their keys again",
  operands: ["STORE"],
  flags: {
    to: listFlag("RECIPIENT", "A public key of age. Only those that you name can then open the runs"),
    json: JSON_FLAG,
  },
  notes: [
    "The runs' encrypted files do not change. A key's older versions in a bucket are removed, and so is the " +
      "catalog, which the next seal builds again. An erased run never comes back.",
    "Exit codes: 0 every key was written; 1 a key is damaged or gone; 2 a run is still open, or the identity does " +
      "not open it.",
  ],
  examples: ["stagewire rekey runs --identity old.txt --to age1…", "stagewire rekey runs/RUN_ID --to age1… --to age1…"],
  async run([store], { to, json }) {
    if (to === undefined) throw new UsageError("Say who may open the runs, with --to and a public key: age1…");
    const result = await withProgress("Writing keys", (onProgress) => rekey(String(store), { to, onProgress }));
    printResult(result, json, () => rekeyView(result));
    if (result.failed.length > 0) return 1;
    return result.unopened.length + result.unclosed.length > 0 ? 2 : 0;
  },
});

function rekeyView({ rekeyed, present, unopened, unclosed, failed }: RekeyResult): string {
  return [
    `Rekeyed ${counted(rekeyed.length, "run")}${present > 0 ? `; ${present} had these recipients already` : ""}.`,
    ...(rekeyed.length > 0 ? ["An earlier copy of the keys still opens for the earlier recipients."] : []),
    ...titledList(`Left ${counted(unclosed.length, "open run")}, to be rekeyed once closed or recovered`, unclosed),
    ...failedRunLines(`Left ${counted(unopened.length, "run")} that the identity does not open`, unopened),
    ...failedRunLines(`${counted(failed.length, "run")} could not be rekeyed`, failed),
  ].join("\n");
}
