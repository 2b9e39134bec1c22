import type { OnProgress, Reader } from "../files/index.js";
import type { Store } from "../read/index.js";
import type { KnownNames } from "./policy/known-names.js";
import type { AuditPolicy, Requirement } from "./policy/policy.js";
import type { RootFile, Roots } from "./provenance/roots.js";

/** What `verify` demands of the evidence, and whom it trusts. */
export interface VerifyOptions {
  /** Turns what is missing into a FAIL. */
  require?: readonly Requirement[];
  /** The keys, certificates and other roots that you trust, against which signatures and anchors are checked. */
  roots?: Roots;
  /** The auditor's rules: an object, or the content of a YAML or JSON file. */
  policy?: AuditPolicy | RootFile;
  /** For `sourced`: the store that holds the ingests, if it is not the runs' own. */
  sources?: string | Reader | Blob;
  /** Called as the work goes on, with how much is done and how much there is. */
  onProgress?: OnProgress;
}

/** With the policy read, and its requirements among the others. */
export interface CheckOptions extends VerifyOptions {
  /** `sources`, opened. */
  sourceStore?: Store;
  policy?: AuditPolicy;
  /** For evidence of several runs: the names that they know. */
  knownNames?: KnownNames;
}
