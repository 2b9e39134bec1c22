import { unproven, type Verdict } from "./verdict.js";

export function checkRekor(): Verdict {
  return unproven("anchor-needs-node", "a browser does not check Rekor entries; `stagewire verify` does");
}
