import { exportRuns } from "../../audit/index.js";
import { defineCommand, JSON_FLAG } from "../command.js";
import { FILTER_FLAGS, givenFilters } from "../filter-flags.js";
import { FORCE_FLAG, NO_CONTENT_FLAG, outFlag } from "../flags.js";
import { printResult, withProgress } from "../terminal.js";
import { packView } from "../views/pack.js";

const OUT = "export.zip";

export default defineCommand({
  summary: "Pack runs of your choice as a zip that checks itself, and says that they were chosen",
  operands: ["RUN..."],
  flags: {
    ...FILTER_FLAGS,
    "no-content": NO_CONTENT_FLAG,
    out: outFlag(OUT),
    force: FORCE_FLAG,
    json: JSON_FLAG,
  },
  notes: [
    "The pack is like that of `stagewire sample`, whose help says what it holds. To hand over a whole ingest, and not only the documents that were used, export the ingest too.",
  ],
  examples: [
    "stagewire export runs/RUN_ID",
    "stagewire export runs/FIRST runs/SECOND --out complaint.zip",
    "stagewire export runs --tag user=u-17 --since 30d",
  ],
  async run(runs, flags) {
    const { "no-content": noContent, sources, out = OUT, force, json } = flags;
    const result = await withProgress("Packing file", (onProgress) =>
      exportRuns(runs, { filters: givenFilters(flags), content: !noContent, sources, out, force, onProgress }),
    );
    printResult(result, json, () => packView(result));
    return 0;
  },
});
