// Each rule of the reader's policy that was tested, with its terms and its result.

import { cachedPerObject, groupBy } from "../../util/index.js";
import { type Result, type Row, RULES, type Rule, ruleOf, weakest } from "../../verify/index.js";
import type { CheckedEvidence } from "./check.js";

export interface TestedRule {
  rule: Rule;
  /** What the policy says under that name. */
  terms: string;
  result: Result;
  /** The rows that gave it that result, unless it holds. */
  exceptions: Row[];
}

export const testedRules = cachedPerObject(({ policy, rows, runs }: CheckedEvidence): TestedRule[] => {
  const rowsByRule = groupBy(rows, ruleOf);
  return RULES.flatMap((rule) => {
    const own = rowsByRule.get(rule) ?? [];
    // A store's report keeps no row for a rule that a run passed.
    const passed = runs.some(({ answers }) => answers?.rules[rule] === "PASS");
    const result = weakest(own) ?? (passed ? "PASS" : undefined);
    if (result === undefined) return [];
    const exceptions = own.filter((row) => row.result === result && result !== "PASS");
    return { rule, terms: termsText(policy?.[rule]), result, exceptions };
  });
});

function termsText(terms: unknown, isNested = false): string {
  if (typeof terms !== "object" || terms === null) return String(terms);
  const parts = Object.entries(terms).map(([name, held]) =>
    Array.isArray(terms) ? termsText(held, true) : `${name}: ${termsText(held, true)}`,
  );
  if (parts.length === 0) return "none";
  return isNested && parts.length > 1 ? `(${parts.join(", ")})` : parts.join(", ");
}
