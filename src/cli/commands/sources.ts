import { traceRun } from "../../catalog/index.js";
import { asSourceList } from "../../lineage/index.js";
import { locateRun } from "../../read/index.js";
import { sourcesText } from "../../view/index.js";
import { defineCommand, JSON_FLAG } from "../command.js";
import { SOURCES_FLAG } from "../flags.js";
import { printResult } from "../terminal.js";

export default defineCommand({
  summary: "List the documents and chunks that a run retrieved, prompted with or cited",
  operands: ["RUN"],
  flags: { sources: SOURCES_FLAG, json: JSON_FLAG },
  examples: ["stagewire sources runs/RUN_ID", "stagewire sources queries/RUN_ID --sources ingests --json"],
  async run([location = ""], { sources, json }) {
    const traced = await traceRun(await locateRun(location), { sources });
    printResult(asSourceList(traced), json, () => sourcesText(traced, true));
    return traced.isSettled ? 0 : 2;
  },
});
