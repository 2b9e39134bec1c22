import { rawDigest } from "../../../format/digest.js";
import { type Anchor, METHODS } from "../anchor-file.js";
import type { Roots } from "../roots.js";
import { unproven, type Verdict } from "./verdict.js";

/** Every method but git commits to the head's 32 raw bytes. Each is loaded only when a run has such an anchor. */
export async function checkProof(anchor: Anchor, roots: Roots): Promise<Verdict> {
  const subject = rawDigest(anchor.chain_head);
  switch (anchor.method) {
    case METHODS.rfc3161:
      return (await import("./rfc3161.js")).checkRfc3161(anchor, subject, roots);
    case METHODS.opentimestamps:
      return (await import("./opentimestamps.js")).checkOpenTimestamps(
        anchor.proof,
        subject,
        roots,
        anchor.asserted_time,
      );
    case METHODS.rekor:
      return (await import("./rekor.js")).checkRekor(anchor.proof, subject, roots);
    case METHODS.git:
      return (await import("./git.js")).checkGit(anchor);
    default:
      return unproven("anchor-unsupported", `this verifier does not know the method ${JSON.stringify(anchor.method)}`);
  }
}
