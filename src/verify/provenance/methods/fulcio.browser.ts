import { type ProofFailure, unproven } from "./verdict.js";

export function checkFulcioBundle(): ProofFailure {
  return unproven("anchor-needs-node", "a browser does not check a Fulcio certificate; `stagewire verify` does");
}
