import { locate } from "../../files/index.js";
import { openStore } from "../../read/index.js";
import { verifyLocated } from "../../verify/index.js";
import { defineCommand, EXIT_CODES, JSON_FLAG, switchFlag, UsageError } from "../command.js";
import { print, printJson, withProgress } from "../terminal.js";
import { CHECK_FLAGS, checkOptionsFrom } from "../trust-flags.js";
import { verifyView } from "../views/verify.js";
import { workpaper } from "../views/workpaper.js";

export default defineCommand({
  summary: "Check a run, a manifest, one record, a store or a zip",
  operands: ["PATH"],
  flags: {
    ...CHECK_FLAGS,
    verbose: switchFlag("Print every row"),
    json: JSON_FLAG,
    csv: switchFlag("Print a workpaper: a row for each run, a column for each question and rule"),
  },
  notes: [
    "Exit codes: 0 PASS, 1 FAIL, 2 NOT VERIFIED (no verdict) or bad usage. Each row that is not a PASS ends with a reason code, and `stagewire explain CODE` says what it means.",
    "A run is also compared with the ledger and the cited runs of the store that holds it. To check the ledger itself, name the whole store. For one record's file, whatever needs the rest of the run is NOT RUN.",
    "The workpaper has these columns: id, state, ended and head; consistency, authorship and originality; window_seconds, from the run's end to its first trusted anchor; one for each rule; overall, the verdict on the whole; exceptions, the run's FAIL and NOT RUN rows; overall_exceptions, those of the ledger and the pack, in the first row only; and note, with neverCopied. Text too long for a cell goes on in more_1, more_2 and so on. A cell that looks like a formula starts with an apostrophe.",
  ],
  examples: [
    "stagewire verify runs/RUN_ID",
    "stagewire verify runs/RUN_ID --require artifacts,complete --json",
    "stagewire verify runs --require signed --trust trust.json",
    "stagewire verify audit.zip --policy policy.yaml --csv > workpaper.csv",
    "stagewire verify s3://BUCKET/runs/RUN_ID",
  ],
  async run([path = ""], flags) {
    if (flags.json && flags.csv) throw new UsageError("Choose --json or --csv.");
    const options = await checkOptionsFrom(flags);
    const sourceStore = flags.sources === undefined ? undefined : await openStore(flags.sources);
    const report = await withProgress("Verifying", (onProgress) =>
      verifyLocated(locate(path), { ...options, sourceStore, onProgress }),
    );
    if (flags.json) printJson(report);
    else print(flags.csv ? await workpaper(report) : verifyView(report, flags.verbose === true));
    return EXIT_CODES[report.summary.result];
  },
});
