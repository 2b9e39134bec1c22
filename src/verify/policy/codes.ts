import type { Rule } from "./policy.js";

/** Each is a FAIL where the rule is broken, and NOT RUN where the evidence cannot settle it. */
export const POLICY_CODES: Record<`policy-${Rule | "empty"}`, string> = {
  "policy-require": "The run lacks something that the policy requires.",
  "policy-models": "A model that the policy does not list was asked for or answered, or may have been.",
  "policy-origins": "An HTTP call went to an origin that the policy does not list, or may have.",
  "policy-stages": "The run shows no ok record of a stage that the policy lists.",
  "policy-before": "A call is not shown to have begun after the approval that the policy puts before it.",
  "policy-trust": "An input has a weaker trust class than the policy allows, or may have.",
  "policy-neverCopied":
    "Text was copied from a stage or a trust class to where the policy forbids it, or may have been.",
  "policy-maxWindow": "The run is not shown to have been anchored within the policy's time.",
  "policy-minRetention": "An erased run is not shown to have reached the policy's age.",
  "policy-hold": "A run that the policy holds was erased, or cannot be found.",
  "policy-extends": "The ledger is not shown to continue the one whose head the policy gives.",
  "policy-draw": "The runs are not shown to have been drawn by the policy's terms.",
  "policy-empty": "The policy has no rule, so nothing was tested against it.",
};
