import { locate } from "../../files/index.js";
import { openStore } from "../../read/index.js";
import { commaSeparated } from "../../util/index.js";
import {
  checkRequirements,
  REQUIREMENTS,
  type Requirement,
  verifyLocated,
  withPolicyRead,
} from "../../verify/index.js";
import { defineCommand, EXIT_CODES, JSON_FLAG, listFlag, switchFlag, UsageError } from "../command.js";
import { SOURCES_FLAG } from "../flags.js";
import { print, printJson, withProgress } from "../terminal.js";
import { POLICY_FLAG, policyFrom, rootsFrom, TRUST_FLAGS } from "../trust-flags.js";
import { verifyView } from "../views/verify.js";
import { workpaper } from "../views/workpaper.js";

export default defineCommand({
  summary: "Check a run, a manifest, one record, a store or a zip",
  operands: ["PATH"],
  flags: {
    require: listFlag("LIST", `Fail if any of these is missing: ${REQUIREMENTS.join(",")}`),
    policy: { ...POLICY_FLAG, help: "Your own rules, in YAML or JSON: models, stages, retention and more" },
    sources: SOURCES_FLAG,
    ...TRUST_FLAGS,
    verbose: switchFlag("Print every row"),
    json: JSON_FLAG,
    csv: switchFlag("Print a workpaper: a row for each run, a column for each question and rule"),
  },
  examples: [
    "stagewire verify runs/RUN_ID",
    "stagewire verify runs/RUN_ID --require artifacts,complete --json",
    "stagewire verify runs --require signed --trust trust.json",
    "stagewire verify audit.zip --policy policy.yaml --csv > workpaper.csv",
    "stagewire verify s3://BUCKET/runs/RUN_ID",
  ],
  async run([path = ""], flags) {
    if (flags.json && flags.csv) throw new UsageError("Choose --json or --csv.");
    const names = flags.require && commaSeparated(flags.require).map((name) => name.toLowerCase());
    checkRequirements(names);
    const options = await withPolicyRead({
      require: names as Requirement[] | undefined,
      roots: await rootsFrom(flags),
      policy: await policyFrom(flags.policy),
    });
    const sourceStore = flags.sources === undefined ? undefined : await openStore(flags.sources);
    const report = await withProgress("Verifying", (onProgress) =>
      verifyLocated(locate(path), { ...options, sourceStore, onProgress }),
    );
    if (flags.json) printJson(report);
    else print(flags.csv ? await workpaper(report) : verifyView(report, flags.verbose === true));
    return EXIT_CODES[report.summary.result];
  },
});
