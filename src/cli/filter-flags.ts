import { splitRunLocation } from "../files/index.js";
import { USES } from "../lineage/index.js";
import { type Filters, OUTCOMES, RUN_STATES } from "../read/index.js";
import { appendTo } from "../util/index.js";
import { type FlagValues, listFlag, UsageError } from "./command.js";
import { SOURCES_FLAG } from "./flags.js";
import { periodFrom } from "./moment.js";
import { printNotice } from "./terminal.js";

export const FILTER_FLAGS = {
  tag: listFlag("KEY=VALUE", "Runs that have this tag, or had it"),
  grep: listFlag("TEXT", "Runs that hold this text in a value or a body, in any letter case"),
  has: listFlag("VALUE", "Runs in which a string of a value or a row is exactly this"),
  cites: listFlag("ID", "Runs that cite this run, such as its jobs"),
  trace: listFlag("ID", "Runs of this OpenTelemetry trace"),
  since: listFlag("WHEN", "Runs that started at or after a date, or an age such as 7d"),
  until: listFlag("WHEN", "Runs that started before it"),
  stage: listFlag("NAME", "Runs that have this stage"),
  model: listFlag("NAME", "Runs that asked this model, or that it answered"),
  outcome: listFlag("CLASS", "error or refused in some record, or ok in all"),
  state: listFlag("STATE", RUN_STATES.join(", ")),
  used: listFlag("DOCUMENT[@VERSION]", "Runs that used a chunk of this document"),
  as: listFlag("USE", `With --used: ${USES.join(", ")}`),
  sources: SOURCES_FLAG,
} as const;

export function filtersFrom(flags: FlagValues<typeof FILTER_FLAGS>): Filters {
  return {
    tags: flags.tag && tagsFrom(flags.tag),
    grep: flags.grep,
    has: flags.has,
    // Other commands name a run by its location, so that will do here too.
    cites: flags.cites?.map((run) => splitRunLocation(run).id),
    trace: flags.trace,
    ...periodFrom(flags),
    stage: flags.stage,
    model: flags.model,
    outcome: flags.outcome?.map((text) => choiceOf("outcome", OUTCOMES, text)),
    state: flags.state?.map((text) => choiceOf("state", RUN_STATES, text)),
    used: flags.used,
    as: flags.as?.map((text) => choiceOf("as", USES, text)),
    sources: flags.sources,
    onWarning: printNotice,
  };
}

/** `undefined` if no filter was given. `--sources` alone is none, since it only says where the ingests are. */
export function givenFilters(flags: FlagValues<typeof FILTER_FLAGS>): Filters | undefined {
  const isGiven = Object.keys(flags).some((name) => name !== "sources" && name in FILTER_FLAGS);
  return isGiven ? filtersFrom(flags) : undefined;
}

function tagsFrom(pairs: string[]): Record<string, string[]> {
  const tags = new Map<string, string[]>();
  for (const pair of pairs) {
    const [, key, value = ""] = /^\s*([^=\s]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined)
      throw new UsageError(`--tag takes KEY=VALUE, such as user=u-17. It got ${JSON.stringify(pair)}.`);
    appendTo(tags, key, value);
  }
  return Object.fromEntries(tags);
}

function choiceOf<Choice extends string>(flag: string, choices: readonly Choice[], text: string): Choice {
  const choice = choices.find((candidate) => candidate === text.trim().toLowerCase());
  if (choice !== undefined) return choice;
  throw new UsageError(`--${flag} takes one of ${choices.join(", ")}. It got ${JSON.stringify(text)}.`);
}
