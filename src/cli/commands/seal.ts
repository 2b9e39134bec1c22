import { type SealResult, seal } from "../../manage/index.js";
import { counted } from "../../util/index.js";
import { defineCommand, JSON_FLAG, switchFlag } from "../command.js";
import { printNotice, printResult, withProgress } from "../terminal.js";
import { failedRunLines, ledgerHeadLine, titledList } from "../views/sections.js";

export default defineCommand({
  summary: "Add a store's new runs to its ledger, so that none can vanish unnoticed",
  operands: ["STORE"],
  flags: {
    new: switchFlag("Look only at the runs recorded or pushed since the last seal, not at the whole store"),
    "restore-proofs": switchFlag("Write missing inclusion proofs again for every batch"),
    reindex: switchFlag("Build the catalog again from the runs' own files"),
    json: JSON_FLAG,
  },
  notes: [
    "It ignores other files, links, folders that hold no run, and names that start with _ or a dot. Restore or " +
      "erase a run that fails, and recover a run that is unclosed.",
    "--new misses a run that was copied in by hand or pushed by release 0.1.0. It is fastest with default ids, " +
      "which rise with time: for an id of your own it reads every batch's list. Without the permission to delete, " +
      "its markers pile up, and it warns.",
    "Exit codes: 0 every closed run is sealed; 1 a run fails, and the others were sealed; 2 a batch is missing or " +
      "altered, or another error stopped the command.",
  ],
  examples: ["stagewire seal runs", "stagewire seal s3://evidence/prod --new"],
  async run([store], flags) {
    const result = await withProgress("Sealing runs", (onProgress) =>
      seal(String(store), {
        new: flags.new,
        restoreProofs: flags["restore-proofs"],
        reindex: flags.reindex,
        onProgress,
      }),
    );
    printResult(result, flags.json, () => sealView(result));
    if (result.markersKept)
      printNotice(`The markers of the sealed runs stay, so each --new will take longer. ${result.markersKept}`);
    if (result.uncatalogued) {
      printNotice(`The catalog is behind the ledger, and the next seal tries again. ${result.uncatalogued}`);
    }
    return result.broken.length > 0 ? 1 : 0;
  },
});

function sealView({ batches, head, restored, unclosed, broken }: SealResult): string {
  return [
    ...batches.map(({ number, runs }) => `Sealed ${counted(runs, "run")} in batch ${number}.`),
    ...(batches.length === 0 ? ["Nothing to seal."] : []),
    ...(restored > 0 ? [`Wrote ${counted(restored, "missing proof")} of runs sealed earlier.`] : []),
    ...titledList(`Left out ${counted(unclosed.length, "unclosed run")}`, unclosed),
    ...failedRunLines(`${counted(broken.length, "run")} could not be sealed in full`, broken),
    ...ledgerHeadLine(head),
  ].join("\n");
}
