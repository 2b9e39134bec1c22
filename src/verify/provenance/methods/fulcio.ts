// A bundle whose signer is a Fulcio certificate. stagewire makes none, but other Sigstore clients do.
import { bundleFromJSON } from "@sigstore/bundle";
import { TrustedRoot } from "@sigstore/protobuf-specs";
import { toSignedEntity, toTrustMaterial, Verifier } from "@sigstore/verify";
import { codeOf, messageOf } from "../../../util/index.js";
import { type ProofFailure, refuted, unproven } from "./verdict.js";

/** Why the certificate or its signature does not hold, if it does not. Both files are given as JSON. */
export function checkFulcioBundle(bundle: unknown, subject: Uint8Array, root: unknown): ProofFailure | undefined {
  try {
    const verifier = new Verifier(toTrustMaterial(TrustedRoot.fromJSON(root)));
    verifier.verify(toSignedEntity(bundleFromJSON(bundle), Buffer.from(subject)));
    return undefined;
  } catch (error) {
    const lacksRoot = ["CERTIFICATE_ERROR", "TIMESTAMP_ERROR"].includes(codeOf(error) ?? "");
    return lacksRoot ? unproven("anchor-untrusted", messageOf(error)) : refuted("anchor-invalid", messageOf(error));
  }
}
