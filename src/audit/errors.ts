import { StagewireError } from "../format/index.js";

/** The `code` of an `AuditError`. */
export type AuditErrorCode =
  | "bad-seed"
  | "bad-count"
  | "bad-period"
  | "nothing-sealed"
  | "unknown-ledger-head"
  | "bad-selection"
  | "not-verified"
  | "quotes-content"
  | "unpackable"
  | "report-too-large"
  | "output-exists"
  | "output-unwritable";

/** A pack or a report could not be made. */
export class AuditError extends StagewireError<AuditErrorCode> {}
