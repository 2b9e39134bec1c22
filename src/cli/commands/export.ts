import { exportRuns } from "../../audit/index.js";
import { defineCommand, JSON_FLAG } from "../command.js";
import { FORCE_FLAG, NO_CONTENT_FLAG, outFlag, SOURCES_FLAG } from "../flags.js";
import { printResult, withProgress } from "../terminal.js";
import { packView } from "../views/pack.js";

const OUT = "export.zip";

export default defineCommand({
  summary: "Pack runs of your choice as a zip that checks itself, and says that they were chosen",
  operands: ["RUN..."],
  flags: {
    "no-content": NO_CONTENT_FLAG,
    sources: SOURCES_FLAG,
    out: outFlag(OUT),
    force: FORCE_FLAG,
    json: JSON_FLAG,
  },
  examples: ["stagewire export runs/RUN_ID", "stagewire export runs/FIRST runs/SECOND --out complaint.zip"],
  async run(runs, { "no-content": noContent, sources, out = OUT, force, json }) {
    const result = await withProgress("Packing file", (onProgress) =>
      exportRuns(runs, { content: !noContent, sources, out, force, onProgress }),
    );
    printResult(result, json, () => packView(result));
    return 0;
  },
});
