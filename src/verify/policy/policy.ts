import type { Trust } from "../../format/index.js";
import { fitsWildcards } from "../../util/index.js";

export const REQUIREMENTS = ["artifacts", "complete", "signed", "anchored", "sourced"] as const;
/** Something whose absence `verify` can be told to count as a FAIL. */
export type Requirement = (typeof REQUIREMENTS)[number];

/**
 * The long form of an item of `before`: the latest call of `stage` that shares the arguments in `same` decides. Names
 * and texts are compared exactly, and a value that is JSON text is read as JSON. For an MCP tool, `same` reads the
 * tool's own arguments, and `result` also reads `structuredContent` and the text blocks.
 */
export interface Approval {
  /** The approving stage or tool. */
  stage: string;
  /** Labelled arguments, or members of the first argument, that both calls must have alike. */
  same?: readonly string[];
  /** Members that it must have returned. */
  result?: Readonly<Record<string, string | number | boolean>>;
}

/**
 * An auditor's expectations. See docs/auditing.md. A broken rule is a FAIL, and a rule that the evidence cannot settle
 * is NOT RUN. Both rows have the name `policy.MEMBER` and the code `policy-MEMBER`. A policy with no rule is NOT RUN.
 *
 * A name in `stages`, `before` or `trust` is a stage's, or an instrument's id, so it can name an agent's tool. Some run
 * of the evidence must call it, declare it or offer it to a model, or else the rule is NOT RUN. In `models` and
 * `origins`, `*` stands for any text. Letter case does not count in these names. A duration is in `s`, `min`, `h`, `d`,
 * `w` or `y` (365 days).
 *
 * The rules for each run skip a store's erased runs, and the runs that a pack holds only because they are cited. They
 * are NOT RUN on one record, on a run that does not verify, and on a drawn run that was erased. All but `require` and
 * `maxWindow` are also NOT RUN where the answer may lie in a gap, or the run is unclosed or was recovered.
 */
export interface AuditPolicy {
  /** As `--require`. If both are given, all of the requirements apply. */
  require?: readonly Requirement[];
  /**
   * Kinds of boundary that are forgiven: they neither make a run incomplete nor make `models` and `origins` NOT RUN.
   * Nothing shows where a child process or a worker connects, so forgiving those kinds takes that on trust.
   */
  boundaries?: readonly string[];
  /**
   * The models that may be asked for, and may answer. The rule reads the model APIs that stagewire knows, and the
   * top-level `model` of any other JSON or multipart POST. A stage whose instrument has the kind `model`, and which
   * makes no HTTP call, is judged by the instrument's id. The rule is NOT RUN where a POST's body is withheld or left
   * out, or was sent outside any stage.
   */
  models?: readonly string[];
  /**
   * Where HTTP calls may go, such as `https://api.openai.com`. The rule goes by where the connection really went, so a
   * proxy must be listed too.
   *
   * A socket that the recorder noticed passes only if its peer is listed, as in `tcp://db:3306` or `unix:/run/db.sock`,
   * even if `boundaries` forgives sockets. Any other peer is a FAIL if the list has a peer of its scheme, and otherwise
   * NOT RUN. Recorded database calls are judged once the list has a peer of their scheme, such as `postgres://db:5432`
   * or `redis://cache:6379`.
   */
  origins?: readonly string[];
  /** Each run has an ok record of each of these. */
  stages?: readonly string[];
  /**
   * Each call of a key, whatever its outcome, began after each approval in its list. The latest approval that had ended
   * decides. It must be ok, and must not have returned `false`, `{ approved: false }` or an error. If it streams, its
   * last item is its answer. An approval still counts in a continuation of its run. Times are compared to the
   * millisecond, and the order of the records breaks a tie.
   *
   * The rule is NOT RUN in these cases:
   * - A value that it needs was withheld, cut or left out, or a call lacks an argument in `same`.
   * - The answer is a `Response`, or a stream that was not read to its end.
   * - Approvals overlapped with each other or with the call, and one of them said no.
   * - The list of approvals is empty.
   */
  before?: Readonly<Record<string, readonly (string | Approval)[]>>;
  /**
   * The weakest class that the inputs of each key may have. The rule is NOT RUN where an input is labelled well enough,
   * but is the output of a stage that labelled it weaker, or holds text that was copied from a weaker class.
   */
  trust?: Readonly<Record<string, Trust>>;
  /**
   * No text of a key, which is a stage or a trust class, was copied into a target in its list. A target is `system`,
   * which means the system and developer messages of each model call, or a stage or tool with an optional member, such
   * as `send_email.to`. A paraphrase is not seen.
   *
   * The rule is NOT RUN in these cases:
   * - A target or a possible source is withheld or absent, or a call may have no record.
   * - The key is a class, and the class of a copy is only assumed. The row names the label to add.
   * - No run knows a name, or no call in the run has the member.
   * - A model asked for the tool with copied text, and no record shows whether the tool ran.
   */
  neverCopied?: Readonly<Record<string, readonly string[]>>;
  /**
   * The longest time from a run's end to its first trusted anchor, such as `24h`. With no such anchor the rule is NOT
   * RUN, so add `require: [anchored]` to make that a FAIL.
   */
  maxWindow?: string;
  /**
   * No run was erased younger than this, such as `184d`, by the ledger's times. The rule is NOT RUN for a run whose end
   * the ledger does not give, unless it had been sealed for that long. `erase --policy` keeps younger runs.
   */
  minRetention?: string;
  /** The ids of runs that may not be erased or deleted. An unknown id is NOT RUN. `erase --policy` keeps these runs. */
  hold?: readonly string[];
  /** A ledger head that was seen earlier. Some batch of this ledger must have it. */
  extends?: string;
  /**
   * The terms by which a pack must have been drawn. A seed, count or head that is left out is not compared. The period
   * is always compared, so a period that is not given here must not be in the pack. On a store or a run, the rule is
   * NOT RUN.
   */
  draw?: {
    /** The seed that the auditor gave. */
    seed?: string;
    /** How many runs were asked for. */
    count?: number;
    /** The head of the ledger that was drawn from. */
    head?: string;
    /** The start of the period, such as `2026-07-01`. */
    since?: string;
    /** The end of the period, which is itself outside it. */
    until?: string;
  };
}

export const RUN_RULES = [
  "require",
  "models",
  "origins",
  "stages",
  "before",
  "trust",
  "neverCopied",
  "maxWindow",
] as const;
export const LEDGER_RULES = ["minRetention", "hold", "extends"] as const;

/** The members of a policy that are rules. `boundaries` is not one: it only relaxes other rules. */
export const RULES: readonly Rule[] = [...RUN_RULES, ...LEDGER_RULES, "draw"];
export type Rule = Exclude<keyof AuditPolicy, "boundaries">;

export function approvalOf(item: string | Approval): Approval {
  return typeof item === "string" ? { stage: item } : item;
}

/** The stages and tools that each rule names. */
export function namesInPolicy({
  stages = [],
  before = {},
  trust = {},
}: AuditPolicy): Partial<Record<Rule, readonly string[]>> {
  const approvals = Object.values(before).flatMap((items) => items.map((item) => approvalOf(item).stage));
  return { stages, before: [...Object.keys(before), ...approvals], trust: Object.keys(trust) };
}

/** Whether any evidence could break the policy. An empty list of `models` or `origins` is a rule: it allows none. */
export function hasRule(policy: AuditPolicy): boolean {
  const isEmpty = (value: unknown): boolean =>
    typeof value === "object" ? Object.values(value ?? {}).every(isEmpty) : value === undefined;
  return Boolean(policy.models ?? policy.origins ?? policy.draw) || RULES.some((rule) => !isEmpty(policy[rule]));
}

/** Whether `text` fits one of the patterns, in any letter case. */
export function fitsAny(patterns: readonly string[], text: string): boolean {
  return patterns.some((pattern) => fitsWildcards(pattern.toLowerCase(), text.toLowerCase()));
}

/** Ignores letter case: people type these ids, and erasing a held run cannot be undone. */
export function isHeld({ hold = [] }: AuditPolicy, id: string): boolean {
  return hold.some((held) => held.toLowerCase() === id.toLowerCase());
}
