export { isInconsistency, isShortfall } from "./answers.js";
export { verifyBeforeUse } from "./before-use.js";
export type { RunReport } from "./chain/run.js";
export { REASON_CODES, type ReasonCode } from "./codes.js";
export { VerifyError, type VerifyErrorCode } from "./errors.js";
export { checkErased } from "./ledger/erased.js";
export { checkMembership } from "./ledger/membership.js";
export type { CheckOptions, VerifyOptions } from "./options.js";
export { populationAt } from "./pack/selection.js";
export { formatSums } from "./pack/sums.js";
export { KnownNames } from "./policy/known-names.js";
export {
  type Approval,
  type AuditPolicy,
  isHeld,
  REQUIREMENTS,
  type Requirement,
  RULES,
  RUN_RULES,
  type Rule,
} from "./policy/policy.js";
export { readPolicy } from "./policy/read.js";
export { ruleOf } from "./policy/verdict.js";
export { type Anchor, MAX_PROOF_BYTES, METHODS, parseAnchor } from "./provenance/anchor-file.js";
export { checkProof, loadRekor, loadRfc3161 } from "./provenance/methods/check-proof.js";
export { gitTrailer } from "./provenance/methods/git.js";
export { logKey } from "./provenance/methods/log-key.js";
export { BLOCK_TIME_SLACK, blockHeaders, checkOpenTimestamps } from "./provenance/methods/opentimestamps.js";
export {
  applyOperation,
  attestationsOf,
  emptyStamp,
  formatOts,
  mergeStamps,
  OP_APPEND,
  OP_SHA256,
  parseOts,
  parseOtsTree,
  type Stamp,
} from "./provenance/methods/ots-file.js";
export { DEFAULT_CLOCK_TOLERANCE, type RootFile, type Roots } from "./provenance/roots.js";
export { formatDuration, formatInstant, parseInstant } from "./provenance/time.js";
export { TRUST_FORMAT, type TrustedKey, trustedKeys } from "./provenance/trust.js";
export {
  type Report,
  type Result,
  type Row,
  type RunAnswers,
  summarize,
  type Totals,
  weakest,
  zipReport,
} from "./report.js";
export { checkRequirements, verify, verifyLocated, withPolicyRead } from "./verify.js";
