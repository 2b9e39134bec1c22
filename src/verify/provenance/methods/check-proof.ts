import type { Anchor } from "../anchor-file.js";
import type { Roots } from "../roots.js";
import { unproven, type Verdict } from "./verdict.js";

export async function checkProof(anchor: Anchor, _roots: Roots): Promise<Verdict> {
  return unproven("anchor-unsupported", `this verifier does not know the method ${JSON.stringify(anchor.method)}`);
}
