import { rederive } from "../../replay/index.js";
import { defineCommand, EXIT_CODES, JSON_FLAG, valueFlag } from "../command.js";
import { printResult, withProgress } from "../terminal.js";
import { hostingUserCode, moduleFrom } from "../user-code.js";
import { rederiveView } from "../views/replay.js";

export default defineCommand({
  summary: "Call a run's receipt stages again, and check that they give the same bytes",
  operands: ["RUN"],
  flags: {
    module: valueFlag("FILE", "The JavaScript or TypeScript file that exports the stages"),
    json: JSON_FLAG,
  },
  notes: [
    "Each receipt's outcome and outputs are compared byte for byte. A generator is pulled as far as it was in " +
      "the run. Vendors' keys get placeholders as in replay, unless a receipt made HTTP calls.",
    "The exit code is 1 if a receipt gave other bytes. It is 2 if one could not be tested, or if the run has no " +
      "receipt, does not verify or is unclosed. A stage that is no receipt does not change it.",
    "--json prints { run, rows, summary }. `stagewire explain CODE` explains a row's code.",
  ],
  examples: ["stagewire rederive runs/RUN_ID --module src/pipeline.ts"],
  async run([run = ""], flags) {
    const file = moduleFrom(flags);
    const report = await hostingUserCode(() =>
      withProgress("Re-deriving", (onProgress) => rederive(run, file, { onProgress })),
    );
    printResult(report, flags.json, () => rederiveView(report));
    return EXIT_CODES[report.summary.result];
  },
});
