import { rawDigest } from "../../../format/index.js";
import { type Anchor, METHODS } from "../anchor-file.js";
import type { Roots } from "../roots.js";
import { checkGit } from "./git.js";
import { checkOpenTimestamps } from "./opentimestamps.js";
import { type ProofVerdict, unproven } from "./verdict.js";

/** Every method but git commits to the head's 32 raw bytes. */
export async function checkProof(anchor: Anchor, roots: Roots): Promise<ProofVerdict> {
  const subject = rawDigest(anchor.chain_head);
  switch (anchor.method) {
    case METHODS.rfc3161:
      return (await loadRfc3161()).checkRfc3161(anchor, subject, roots);
    case METHODS.opentimestamps:
      return checkOpenTimestamps(anchor.proof, subject, roots, anchor.asserted_time);
    case METHODS.rekor:
      return (await loadRekor()).checkRekor(anchor.proof, subject, roots);
    case METHODS.git:
      return checkGit(anchor);
    default:
      return unproven("anchor-unsupported", `this verifier does not know the method ${JSON.stringify(anchor.method)}`);
  }
}

// The ASN.1 and Sigstore libraries are slow to load, so each is loaded only when a proof or a root needs it.
export const loadRfc3161 = (): Promise<typeof import("./rfc3161.js")> => import("./rfc3161.js");
export const loadRekor = (): Promise<typeof import("./rekor.js")> => import("./rekor.js");
