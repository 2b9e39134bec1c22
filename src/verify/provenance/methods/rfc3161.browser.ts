import { unproven, type Verdict } from "./verdict.js";

export function checkRfc3161(): Verdict {
  return unproven("anchor-needs-node", "a browser does not check RFC 3161 tokens; `stagewire verify` does");
}
