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
