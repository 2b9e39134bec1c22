import { pipeline } from "node:stream/promises";
import { type CitedBy, citedBy, openTracer } from "../../catalog/index.js";
import { StagewireError } from "../../format/index.js";
import { asSourceList, copyListOf, type SourceList, type Traced, traceCopies } from "../../lineage/index.js";
import { isStore, type LocatedRuns, locateEvidence } from "../../read/index.js";
import { codeOf, safeText } from "../../util/index.js";
import {
  copiedText,
  detailStage,
  findStage,
  nearestJson,
  openToShow,
  type RawBytes,
  type RawChoice,
  rawBytes,
  runText,
  SIDES,
  sourcesText,
  stageText,
  summarizeRun,
} from "../../view/index.js";
import {
  defineCommand,
  type ExitCode,
  type FlagValues,
  JSON_FLAG,
  switchFlag,
  UsageError,
  valueFlag,
} from "../command.js";
import { FILTER_FLAGS, filtersFrom, givenFilters } from "../filter-flags.js";
import { print, printJson, printNotice } from "../terminal.js";
import { citedByView } from "../views/cited-by.js";
import { showDialogue } from "../views/dialogue.js";

/** To find a run's sources and what cites it, at most this many other runs are read. */
const MOST_UNCATALOGUED = 1000;

const FLAGS = {
  full: switchFlag("Shorten no value and no list"),
  copied: switchFlag("Say where each passage of the stage's prompts and arguments was copied from"),
  raw: switchFlag("Write the stage's HTTP exchanges as the socket carried them"),
  exchange: valueFlag("N", "With --raw: only this exchange, from 1"),
  side: valueFlag("SIDE", "With --raw: only the request, or only the response"),
  ...FILTER_FLAGS,
  json: JSON_FLAG,
} as const;

export default defineCommand({
  summary: "Print a run, one of its stages, or a store's questions and answers.",
  operands: ["RUN|STORE", "[STAGE]"],
  flags: FLAGS,
  notes: [
    "STAGE is a name, NAME#2 for its second call, or a number from the # column. Binary values, values over 32 " +
      "MiB and whatever follows a stage's first 64 MiB are named but not printed.",
    `A note under a stage says where its record holds less than the whole:
  cut           A secret, or a header's value that is on no allow-list, was overwritten with *
  partial       A body or a stream did not reach its end
  withheld      The application asked to keep neither the bytes nor their digest
  not-recorded  The value could not be observed or encoded
  placeholder   Part of a value was not data, such as a function or an API client
  inexact       The stored message does not add up to the socket's bytes, as with HTTP/2's heads
  unsearched    A corrupt compressed body was searched for secrets only as far as it decodes
  telemetry     A tracer's batch may hold other users' data, so only its heads are kept
  downgraded    The stage was meant to be a receipt, but was recorded as declared
  undeclared    A label or an instrument was left out, so the record makes the weakest claim`,
    "To list the runs that cite this one, show opens each run that is not in the catalog, so seal a large " +
      "store. On a terminal, --raw escapes control characters, so redirect its output.",
    `--json shortens nothing. Numbers that come straight from a record stay decimal strings.
  A run         id, head, closed, complete, recovered, replayOf, cites, citesById, traces, citedBy,
                tags, output, continues, evaluation, declaresStages, undeclaredStages, missing,
                gaps, boundaries, outsideCalls, lateSecrets, stages, problems
  Its stages    index, node, instrumentId, parent, badge, outcome, trust, started, ended,
                driverCall, exchanges, notes
  One stage     Also run, file, digest, instrument, config, peer, after, cites, otherCalls,
                boundaries, error, runInput, inputs, outputs, assertions, problems
  An exchange   number, method, url, status, state, reason, modelCall. In one stage, also request
                and response, each with head, body and trailers
  A body        A value, or "empty", "withheld" or "not-recorded"
  A value       name, role, trust, digest, bytes, mediaType, file, merkleRoot, form
  Its form      text (with text), data (with data, as the nearest plain JSON), binary, too-large,
                not-kept, or undecodable or damaged (with reason)
  A store       runs, unsearched. Each run has id, started, state, outcome, tags, asked, answered,
                notes, troubles and problems. It has input or lastResult if no question or answer
                is marked, and modelWrote if the answer is not made of the model's replies`,
    "The exit code is 0 whatever the stages' outcomes, and 1 if the run is damaged or altered. It is 2 if there " +
      "is no such run, stage or exchange, or if --raw could not be exact.",
  ],
  examples: [
    "stagewire show runs/RUN_ID",
    "stagewire show runs/RUN_ID generate",
    "stagewire show runs/RUN_ID 'search#2' --json",
    "stagewire show runs/RUN_ID generate --copied",
    "stagewire show runs/RUN_ID generate --raw --exchange 1 --side response > response.http",
    "stagewire show runs --tag conversation=c-7",
  ],
  async run([location, stage], flags) {
    const choice = rawChoice(stage, flags);
    if (flags.copied && stage === undefined)
      throw new UsageError("--copied needs a STAGE. `stagewire show RUN` lists them.");
    if (flags.copied && choice) throw new UsageError("--raw writes bytes, so it does not go with --copied.");
    const isFiltered = givenFilters(flags) !== undefined;
    if (isFiltered && stage !== undefined)
      throw new UsageError("Filters choose the runs of a store, so they do not go with a STAGE. Did you mean --stage?");
    const place = stage === undefined ? await locateToShow(location as string, isFiltered) : undefined;
    if (place && (isFiltered || (await holdsManyRuns(place))))
      return showDialogue(location as string, place.store, filtersFrom(flags), flags);
    const run = await openToShow(place?.run ?? (location as string));
    const { handle } = run;
    const report = <T extends { problems: string[] }>(
      shown: T,
      text: (shown: T, full: boolean) => string,
    ): ExitCode => {
      if (flags.json) printJson(nearestJson(shown));
      else print(text(shown, flags.full ?? false));
      return shown.problems.length > 0 ? 1 : 0;
    };
    if (stage === undefined) {
      const summary = await summarizeRun(run);
      const tracer = await openTracer(handle.store, flags, MOST_UNCATALOGUED);
      const trace = (): Promise<Traced | undefined> =>
        tracer.trace(handle.id, run).catch(notRun("the run's sources", "sources"));
      const citing = (): Promise<CitedBy | undefined> =>
        citedBy(handle, MOST_UNCATALOGUED).catch(notRun("the runs that cite it", "ls --cites"));
      if (flags.json) return report({ ...summary, citedBy: await citing(), ...shownSources(await trace()) }, runText);
      // The run is printed first, since finding its sources and what cites it may mean reading many other runs.
      const code = report(summary, runText);
      const traced = await trace();
      if (traced?.isRelevant) print(`\n${sourcesText(traced, flags.full ?? false)}`);
      const found = await citing();
      const citations = found && citedByView(found, flags.full ?? false);
      if (citations) print(`\n${citations}`);
      return code;
    }
    const stored = findStage(run, stage);
    if (flags.copied) {
      const places = await traceCopies(run);
      const damage = places.flatMap(({ damage }) => damage ?? []);
      return report(
        { ...copyListOf(places, stored), problems: [...new Set([...run.problems, ...damage])] },
        copiedText,
      );
    }
    return choice ? writeRaw(await rawBytes(run, stored, choice)) : report(await detailStage(run, stored), stageText);
  },
});

/** `undefined` if nothing is found there: opening it as a run then says what is wrong. */
function locateToShow(location: string, isFiltered: boolean): Promise<LocatedRuns | undefined> {
  return locateEvidence(location).catch((error: unknown) => {
    if (isFiltered || !(error instanceof StagewireError)) throw error;
    return undefined;
  });
}

async function holdsManyRuns({ store, only }: LocatedRuns): Promise<boolean> {
  return only ? only.length !== 1 : isStore(store.files);
}

/** Whoever may read one run may not be allowed to read its store. */
function notRun(what: string, command: string): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof StagewireError)) throw error;
    const advice = error.code === "too-many-uncatalogued" ? ` \`stagewire ${command}\` reads them all.` : "";
    printNotice(`NOT RUN: ${what} cannot be looked up. ${error.message}${advice}`);
  };
}

function shownSources(traced: Traced | undefined): Partial<SourceList> {
  return traced?.isRelevant ? asSourceList(traced) : {};
}

function rawChoice(stage: string | undefined, flags: FlagValues<typeof FLAGS>): RawChoice | undefined {
  const { raw, exchange, json } = flags;
  if (!raw && (exchange ?? flags.side) === undefined) return undefined;
  if (!raw) throw new UsageError("--exchange and --side go with --raw.");
  if (stage === undefined) throw new UsageError("--raw needs a STAGE. `stagewire show RUN` lists them.");
  if (json) throw new UsageError("--raw writes bytes, so it does not go with --json.");
  if (exchange !== undefined && !/^[1-9]\d*$/.test(exchange)) throw new UsageError("--exchange takes a number from 1.");
  const side = SIDES.find((name) => name === flags.side);
  if (side !== flags.side) throw new UsageError("--side takes request or response.");
  return { exchange: exchange === undefined ? undefined : Number(exchange), side };
}

/** Only the bytes go to stdout. All that is said about them goes to stderr. */
async function writeRaw({ problems, notes, exact, bytes }: RawBytes): Promise<ExitCode> {
  if (problems.length > 0) {
    for (const problem of problems) printNotice(problem);
    printNotice("Nothing was written, since these bytes are not evidence.");
    return 1;
  }
  await pipeline(process.stdout.isTTY ? escaped(bytes()) : bytes(), process.stdout, { end: false }).catch((error) => {
    if (codeOf(error) !== "EPIPE") throw error;
  });
  if (process.stdout.isTTY)
    printNotice("Control characters were escaped for the terminal. Redirect for the exact bytes.");
  for (const { exchange, kind, text } of notes) printNotice(`exchange ${exchange}, ${kind}: ${text}`);
  if (!exact) printNotice("These are not the socket's exact bytes, for the reasons above.");
  return exact ? 0 : 2;
}

async function* escaped(blocks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const block of blocks) yield safeText(decoder.decode(block, { stream: true }).replaceAll("\r", "\\r"));
  yield `${decoder.decode()}\n`;
}
