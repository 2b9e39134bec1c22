import type { Trust } from "../../format/index.js";
import { fitsWildcards } from "../../util/index.js";

export const REQUIREMENTS = ["artifacts", "complete", "signed", "anchored", "sourced"] as const;
/** Something whose absence `verify` can be told to count as a FAIL. */
export type Requirement = (typeof REQUIREMENTS)[number];

/** The long form of an item of `before`: the latest call of `stage` that shares the arguments in `same` decides. */
export interface Approval {
  /** The approving stage or tool. */
  stage: string;
  /** Labelled arguments, or members of the first argument, that both calls must have alike. */
  same?: readonly string[];
  /** Members that it must have returned. */
  result?: Readonly<Record<string, string | number | boolean>>;
}

/**
 * An auditor's expectations. See docs/policy.md. A name in `stages`, `before` or `trust` is a stage's, or an
 * instrument's id. In `models` and `origins`, `*` stands for any text.
 */
export interface AuditPolicy {
  /** As `--require`. */
  require?: readonly Requirement[];
  /** Kinds of boundary that are forgiven. */
  boundaries?: readonly string[];
  /** The models that may be asked for, and may answer. */
  models?: readonly string[];
  /** Where HTTP calls may go, such as `https://api.openai.com`. */
  origins?: readonly string[];
  /** Each run has an ok record of each of these. */
  stages?: readonly string[];
  /** Each call of a key began after each approval in its list, whose latest call was ok and did not say no. */
  before?: Readonly<Record<string, readonly (string | Approval)[]>>;
  /** The weakest class that the inputs of each key may have. */
  trust?: Readonly<Record<string, Trust>>;
  /**
   * No text of a key, which is a stage or a trust class, was copied into a target in its list. A target is `system`,
   * or a stage or tool with an optional member, such as `send_email.to`. A paraphrase is not seen.
   */
  neverCopied?: Readonly<Record<string, readonly string[]>>;
  /** The longest time from a run's end to its first trusted anchor, such as `24h`. */
  maxWindow?: string;
  /** No run was erased younger than this, such as `180d`. */
  minRetention?: string;
  /** The ids of runs that may not be erased. */
  hold?: readonly string[];
  /** A ledger head that was seen earlier. */
  extends?: string;
  /** The terms by which a pack must have been drawn. A period that is not given here must not be in the pack. */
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
export function namesIn({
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
