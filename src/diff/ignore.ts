// The fields that the user leaves out of a comparison, and a list of all that was left out.

import { commaSeparated } from "../util/index.js";
import { ReplayError } from "./errors.js";

/** A field that was left out of a comparison, and why. */
export interface Ignored {
  field: string;
  /** `--ignore`, or the vendor's shape in which the field was recognised. */
  by: string;
  /** The stages in which it was left out of values that differed. Empty if the user named it and it never was. */
  stages: string[];
}

const BY_USER = "--ignore";

interface Rule {
  field: string;
  stage?: string;
  keys: string[];
}

/** The ignore rules of one stage. */
export interface StageFilter {
  /** Whether the user named any field of this stage. */
  hasRules: boolean;
  /** Whether to leave out the member at a path. If so, that is noted. */
  drops(path: readonly string[]): boolean;
  note(field: string, by: string): void;
  /** A cache key: two paths with the same key have the same members dropped below them. */
  contextOf(path: readonly string[]): string;
  /** How often something has been left out. */
  dropped: number;
}

export class IgnoreRules {
  readonly #rules: Rule[];
  readonly #noted = new Map<string, Ignored>();

  constructor(fields: readonly string[] = []) {
    this.#rules = commaSeparated(fields).map(parseRule);
    for (const { field } of this.#rules) this.#entry(field, BY_USER);
  }

  filterFor(stage: string): StageFilter {
    const rules = this.#rules.filter((rule) => (rule.stage ?? stage) === stage);
    const filter: StageFilter = {
      hasRules: rules.length > 0,
      dropped: 0,
      contextOf: (path) =>
        String(rules.flatMap(({ keys }) => keys.map((_, length) => endsWith(path, keys.slice(0, length))))),
      note: (field, by) => {
        const { stages } = this.#entry(field, by);
        if (!stages.includes(stage)) stages.push(stage);
        filter.dropped++;
      },
      drops: (path) => {
        const rule = rules.find(({ keys }) => endsWith(path, keys));
        if (rule) filter.note(rule.field, BY_USER);
        return rule !== undefined;
      },
    };
    return filter;
  }

  list(): Ignored[] {
    return [...this.#noted.values()];
  }

  #entry(field: string, by: string): Ignored {
    const entry = this.#noted.get(`${by} ${field}`) ?? { field, by, stages: [] };
    this.#noted.set(`${by} ${field}`, entry);
    return entry;
  }
}

function endsWith(path: readonly string[], keys: string[]): boolean {
  return keys.every((key, i) => path[path.length - keys.length + i] === key);
}

/** `[STAGE:]a.b`. List positions are skipped, so that a path can be copied from a report. */
function parseRule(field: string): Rule {
  const colon = field.lastIndexOf(":");
  const keys = field
    .slice(colon + 1)
    .replace(/\[[^\]]*\]/g, "")
    .split(".");
  if (colon === 0 || keys.includes("")) {
    const forms = "Name a field (took), a path (meta.took), or either in one stage (search:took).";
    throw new ReplayError("bad-ignore", `${JSON.stringify(field)} names no field to ignore. ${forms}`);
  }
  return { field, stage: colon < 0 ? undefined : field.slice(0, colon), keys };
}
