import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { locate, type OnProgress } from "../../files/index.js";
import { locateEvidence } from "../../read/index.js";
import { cutText } from "../../redact/index.js";
import {
  AWS_KEYS,
  type ReplayOptions,
  replayAll,
  replayOne,
  reportOfOne,
  type StoreReport,
  StoreSuite,
  type SuiteOptions,
  VENDOR_KEYS,
} from "../../replay/index.js";
import { grouped, messageOf } from "../../util/index.js";
import { defineCommand, EXIT_CODES, JSON_FLAG, listFlag, UsageError, valueFlag } from "../command.js";
import { FILTER_FLAGS, givenFilters } from "../filter-flags.js";
import { printNotice, printResult, withProgress } from "../terminal.js";
import { hostingUserCode, moduleFrom } from "../user-code.js";
import { junitView } from "../views/junit.js";
import { replayView, storeView } from "../views/replay.js";

export default defineCommand({
  summary: "Test today's code offline against a store's runs, or against one run",
  operands: ["PATH"],
  flags: {
    module: valueFlag("FILE", "The server's script, or a file that exports the app or the pipeline"),
    ...FILTER_FLAGS,
    header: listFlag("NAME:VALUE", "Supply a header that was cut from the recorded requests"),
    ignore: listFlag("FIELD", "Leave a field out of outputs and JSON requests, as in diff"),
    stub: listFlag("STAGE", "Give this stage's or tool's recorded result instead of calling it"),
    match: valueFlag("exact|order", "With order, a changed request gets an answer, as in a store"),
    live: listFlag("ORIGIN", "Really send the changed requests to this origin"),
    out: valueFlag("STORE", "Keep each replay in this new folder, as the next baseline"),
    timeout: valueFlag("SECONDS", "How much longer than its run a replay may take. Default: 10"),
    junit: valueFlag("FILE", "Write JUnit XML, with one test case for each run"),
    json: JSON_FLAG,
  },
  notes: [
    "A script that starts several servers gets each request on the recorded port, or else on its first server. " +
      "A recordHandler handler may be the default export, the default's fetch, or an export named for the method, " +
      "as in a Next.js route. What the module prints goes to stderr.",
    `These variables hold a placeholder if they are unset: ${[...VENDOR_KEYS, ...AWS_KEYS].join(", ")}.`,
    "In a store, --header goes to each request that had the header. A request with no answer left gets status " +
      "400, so that its client does not retry.",
    "--out encrypts each kept replay to the same keys as its source. A kept replay has the times that its code " +
      "saw. Without --live, it holds the answers to the old requests.",
    "For one run, --json prints { run, rows, summary }. The rows are like those of verify, and may add changes, " +
      "answered, sent and noise. For a store, it prints { runs, findings, notes, summary }. Each run has id, " +
      "result, seconds, the index of its finding and, with --live, outputs. Each finding has result, count, " +
      "example and rows.",
    "The exit code is 1 if a run differs, or else 2 if a run could not be checked, which JUnit reports as an " +
      "error. `stagewire explain CODE` explains a row's code.",
  ],
  examples: [
    "stagewire replay runs --module server.mjs --junit replay.xml",
    "stagewire replay runs --module server.mjs --live https://api.openai.com --out next",
    "stagewire replay runs/RUN_ID --module src/pipeline.ts --stub retrieve",
  ],
  async run([source = ""], flags) {
    const file = moduleFrom(flags);
    const { ignore, stub, match, header, live, out, timeout, json } = flags;
    const options = {
      ignore,
      stub,
      live,
      out,
      match: match?.trim().toLowerCase() as ReplayOptions["match"],
      headers: header && Object.fromEntries(header.map(headerField)),
      timeout: timeout === undefined ? undefined : Number(timeout) * 1000,
    };
    // The module may change the working directory.
    const junit = flags.junit && resolve(flags.junit);
    // Emptied first, so that a bad path shows at once and no earlier report is left to be read.
    if (junit) writeJunit(junit, "");
    const filters = givenFilters(flags);
    if (filters || !(await isOneRun(source).catch(() => true))) {
      const report = await replayStore(source, file, { ...options, filters });
      if (junit) writeJunit(junit, junitView(report));
      printResult(report, json, () => storeView(report));
      return EXIT_CODES[report.summary.result];
    }
    // The value and the error are the application's own, with no secret cut, so they are not printed.
    const { run, rows, summary } = await hostingUserCode(() => replayOne(source, file, options));
    if (junit) writeJunit(junit, junitView(reportOfOne({ run, rows, summary }, process.uptime())));
    printResult({ run, rows, summary }, json, () => replayView({ run, rows, summary }));
    return EXIT_CODES[summary.result];
  },
});

async function isOneRun(location: string): Promise<boolean> {
  // Known by its name, since looking inside would unpack it.
  const place = await locate(location);
  if ("packedRun" in place && place.packedRun !== undefined) return true;
  const { run, only } = await locateEvidence(location);
  return run !== undefined || only?.length === 1;
}

/** The suite is never closed, so the module has no network until the process has exited. */
function replayStore(store: string, file: string, options: SuiteOptions): Promise<StoreReport> {
  let suite: StoreSuite | undefined;
  const survives = (error: unknown): boolean => {
    if (suite?.session?.onUncaught) suite.session.onUncaught(error);
    else if (suite) printNotice(`Between two replays, nothing caught the error "${cutText(messageOf(error))}".`);
    return suite !== undefined;
  };
  return hostingUserCode(async () => {
    const opened = await StoreSuite.open(store, file, options);
    suite = opened;
    if (!process.stderr.isTTY) return replayAll(opened, loggedProgress());
    return withProgress("Replayed run", (onProgress) => replayAll(opened, onProgress));
  }, survives);
}

const LOG_EVERY_MS = 5000;

/** Whole lines, for a CI log. */
function loggedProgress(): OnProgress {
  let logged = performance.now();
  return (done, total) => {
    if (performance.now() - logged < LOG_EVERY_MS) return;
    logged = performance.now();
    printNotice(`Replayed ${grouped(done)} of ${grouped(total)} runs.`);
  };
}

function writeJunit(file: string, xml: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, xml);
  } catch (error) {
    throw new UsageError(`The file of --junit cannot be written: ${messageOf(error)}`);
  }
}

function headerField(text: string): [name: string, value: string] {
  const [, name, value] = /^\s*([^:=\s]+)\s*[:=](.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined)
    throw new UsageError('--header takes a name and a value, such as "authorization: Bearer KEY".');
  return [name, value.trim()];
}
