import { sampleRuns } from "../../audit/index.js";
import { defineCommand, JSON_FLAG, listFlag, UsageError, valueFlag } from "../command.js";
import { FORCE_FLAG, NO_CONTENT_FLAG, outFlag, SOURCES_FLAG } from "../flags.js";
import { periodFrom } from "../moment.js";
import { printResult, withProgress } from "../terminal.js";
import { packView } from "../views/pack.js";

const OUT = "audit.zip";

export default defineCommand({
  summary: "Draw sealed runs from an auditor's seed, and pack them as a zip that checks itself",
  operands: ["STORE"],
  flags: {
    count: valueFlag("N", "How many runs to draw (required)"),
    seed: valueFlag("TEXT", "The auditor's seed (required)"),
    "ledger-head": valueFlag("DIGEST", "Draw from the ledger up to this batch (default: the newest)"),
    since: listFlag("WHEN", "Draw from the runs that ended at or after this date"),
    until: listFlag("WHEN", "Draw from the runs that ended before this date"),
    "no-content": NO_CONTENT_FLAG,
    sources: SOURCES_FLAG,
    out: outFlag(OUT),
    force: FORCE_FLAG,
    json: JSON_FLAG,
  },
  notes: [
    "Give the auditor the ledger's head before they give you the seed. With --ledger-head, sealing can go on in the meantime. A date means its start in UTC. From an unchanged store, the same versions of stagewire and Node write the same zip.",
    "A drawn run that was erased or deleted stays drawn. The exit code is 1 if one was deleted.",
    "A pack holds the whole ledger, which names every run of the store and each reason for an erasure. Of a cited run, it holds only the records and the documents that were used.",
    "--no-content refuses a run whose error text quotes its content, since a record cannot be left out. It recognises 24 characters in a row, an email address, or a phrase of 8 characters in quotation marks or after a colon, but not a single word. Withhold a stage's input to keep such text out of the run.",
  ],
  examples: [
    'stagewire sample runs --count 25 --seed "amber 7391"',
    'stagewire sample runs --count 25 --seed "amber 7391" --since 2026-07-01 --until 2026-10-01 --no-content',
    'stagewire sample s3://evidence/runs --count 25 --seed "$SEED" --ledger-head "$HEAD" --out q3.zip',
  ],
  async run([store = ""], flags) {
    const { count, seed, "ledger-head": ledgerHead, "no-content": noContent, sources, out = OUT, force, json } = flags;
    if (count === undefined || seed === undefined) {
      throw new UsageError("Give --count N and --seed TEXT. Both should come from the auditor.");
    }
    const terms = { count: Number(count), seed, ledgerHead, ...periodFrom(flags) };
    const result = await withProgress("Packing file", (onProgress) =>
      sampleRuns(store, { ...terms, content: !noContent, sources, out, force, onProgress }),
    );
    printResult(result, json, () => packView(result));
    return result.runs.some(({ state }) => state === "missing") ? 1 : 0;
  },
});
