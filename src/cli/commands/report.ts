import { writeReport } from "../../audit/index.js";
import { counted } from "../../util/index.js";
import { defineCommand, JSON_FLAG } from "../command.js";
import { FILTER_FLAGS, givenFilters } from "../filter-flags.js";
import { FORCE_FLAG, outFlag } from "../flags.js";
import { print, printJson, safeLine, withProgress } from "../terminal.js";
import { unsearchedLines } from "../views/sections.js";

const OUT = "report.html";

export default defineCommand({
  summary: "Write one offline HTML page that verifies and shows runs, a store or a pack",
  operands: ["[PATH...]"],
  flags: { ...FILTER_FLAGS, out: outFlag(OUT), force: FORCE_FLAG, json: JSON_FLAG },
  notes: [
    "The page verifies the copy of the evidence that is inside it. To check a zip, a folder or a packed run, drop it on the page. With no PATH, the page is empty and serves only for that.",
    "Content that does not fit in the page is left out, and its checks are NOT RUN. The page is tested in Chromium and Firefox, and needs WebAssembly for packed runs and Brotli bodies.",
    "No record says which value is the question, so the page looks for the user's latest message and says where it found it. The answer is the response that the client was sent, or else what the run returned. A model's reply that was not delivered is shown apart.",
  ],
  examples: [
    "stagewire report runs/RUN_ID",
    "stagewire report runs --tag conversation=c-7",
    "stagewire report audit.zip --out mine.html",
    "stagewire report --out checker.html",
  ],
  async run(paths, flags) {
    const { sources, out = OUT, force, json } = flags;
    const result = await withProgress("Embedding file", (onProgress) =>
      writeReport(paths, { filters: givenFilters(flags), sources, out, force, onProgress }),
    );
    if (json) {
      printJson(result);
      return 0;
    }
    print(
      `Wrote ${safeLine(out)}. Open it in a browser${paths.length > 0 ? "" : ", and drop a zip or a folder on it"}.`,
    );
    if (result.leftOut.length > 0) {
      print(`${counted(result.leftOut.length, "artifact")} did not fit, which the page shows as NOT RUN.`);
    }
    for (const line of unsearchedLines(result.unsearched)) print(line);
    return 0;
  },
});
