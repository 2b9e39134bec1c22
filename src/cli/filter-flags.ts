import { type Filters, OUTCOMES, RUN_STATES } from "../read/index.js";
import { type FlagValues, listFlag, UsageError, valueFlag } from "./command.js";
import { periodFrom } from "./moment.js";

export const FILTER_FLAGS = {
  tag: listFlag("KEY=VALUE", "Runs that have this tag"),
  grep: valueFlag("TEXT", "Runs that hold this text in a value or a body, in any letter case"),
  since: valueFlag("WHEN", "Runs that started at or after a date, or an age such as 7d"),
  until: valueFlag("WHEN", "Runs that started before it"),
  stage: valueFlag("NAME", "Runs that have this stage"),
  model: valueFlag("NAME", "Runs that asked this model, or that it answered"),
  outcome: valueFlag("CLASS", "error or refused in some record, or ok in all"),
  state: valueFlag("STATE", RUN_STATES.join(", ")),
} as const;

export function filtersFrom(flags: FlagValues<typeof FILTER_FLAGS>): Filters {
  return {
    tags: flags.tag && tagsFrom(flags.tag),
    grep: flags.grep,
    ...periodFrom(flags),
    stage: flags.stage,
    model: flags.model,
    outcome: choiceOf("outcome", OUTCOMES, flags.outcome),
    state: choiceOf("state", RUN_STATES, flags.state),
  };
}

function tagsFrom(pairs: string[]): Record<string, string> {
  const tags = new Map<string, string>();
  for (const pair of pairs) {
    const [, key, value = ""] = /^\s*([^=\s]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined)
      throw new UsageError(`--tag takes KEY=VALUE, such as user=u-17. It got ${JSON.stringify(pair)}.`);
    if ((tags.get(key) ?? value) !== value) {
      throw new UsageError(`A run has one value for the tag ${key}, and must pass every --tag. Ask for one at a time.`);
    }
    tags.set(key, value);
  }
  return Object.fromEntries(tags);
}

function choiceOf<Choice extends string>(flag: string, choices: readonly Choice[], text?: string): Choice | undefined {
  const choice = choices.find((candidate) => candidate === text?.trim().toLowerCase());
  if (text === undefined || choice !== undefined) return choice;
  throw new UsageError(`--${flag} takes one of ${choices.join(", ")}. It got ${JSON.stringify(text)}.`);
}
