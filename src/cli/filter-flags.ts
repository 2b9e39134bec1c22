import { type Filters, OUTCOMES, RUN_STATES } from "../read/index.js";
import { type FlagValues, UsageError } from "./command.js";
import { periodFrom } from "./moment.js";

export const FILTER_FLAGS = {
  tag: { type: "string", multiple: true, value: "KEY=VALUE", help: "Runs that have this tag" },
  grep: { type: "string", value: "TEXT", help: "Runs that hold this text in a value or a body, in any letter case" },
  since: { type: "string", value: "WHEN", help: "Runs that started at or after a date, or an age such as 7d" },
  until: { type: "string", value: "WHEN", help: "Runs that started before it" },
  stage: { type: "string", value: "NAME", help: "Runs that have this stage" },
  model: { type: "string", value: "NAME", help: "Runs that asked this model, or that it answered" },
  outcome: { type: "string", value: "CLASS", help: "error or refused in some record, or ok in all" },
  state: { type: "string", value: "STATE", help: RUN_STATES.join(", ") },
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
