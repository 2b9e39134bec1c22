import { seal } from "../../manage/index.js";
import { defineCommand, JSON_FLAG } from "../command.js";
import { print, printJson, printNotice, withProgress } from "../terminal.js";
import { sealView } from "../views/store.js";

export default defineCommand({
  summary: "Add a store's new runs to its ledger, so that none can vanish unnoticed",
  operands: ["STORE"],
  flags: {
    new: {
      type: "boolean",
      help: "Look only at the runs recorded or pushed since the last seal, not at the whole store",
    },
    "restore-proofs": { type: "boolean", help: "Write missing inclusion proofs again for every batch" },
    reindex: { type: "boolean", help: "Build the catalog again from the runs' own files" },
    json: JSON_FLAG,
  },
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
    if (flags.json) printJson(result);
    else print(sealView(result));
    if (result.markersKept)
      printNotice(`The markers of the sealed runs stay, so each --new will take longer. ${result.markersKept}`);
    if (result.uncatalogued) {
      printNotice(`The catalog is behind the ledger, and the next seal tries again. ${result.uncatalogued}`);
    }
    return result.broken.length > 0 ? 1 : 0;
  },
});
