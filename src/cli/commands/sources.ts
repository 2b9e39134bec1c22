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
  notes: [
    "A chunk is retrieved if it equals a string in a value or a JSON response. JSON inside a string counts, and " +
      "so do a string's parts between blank lines. The run's input, a model's answer and a conversation's earlier " +
      "turns do not count. A request for an embedding is not a prompt.",
    "A chunk of under 32 characters counts only if it is cited. In the run that ingested it, a chunk counts " +
      "only if it is prompted or cited.",
    "The source is the ingest that the run cites, or else each document's latest earlier ingest that has the " +
      "chunk. A passage in two documents has two sources. A passage that one document repeats is given at its " +
      "first place.",
    "--json prints { sources, notRun }. Each source has document, version, run (the ingest), start and end (in " +
      "bytes), uses and stale. stale is null where later ingests cannot be seen, as in a pack.",
    "If an ingest is erased, missing or damaged, the list may be short. The command then says why, and exits " +
      "with 2.",
  ],
  examples: ["stagewire sources runs/RUN_ID", "stagewire sources queries/RUN_ID --sources ingests --json"],
  async run([location = ""], { sources, json }) {
    const traced = await traceRun(await locateRun(location), { sources });
    printResult(asSourceList(traced), json, () => sourcesText(traced, true));
    return traced.isSettled ? 0 : 2;
  },
});
