import { StagewireError } from "../format/index.js";
import { codeOf } from "../util/index.js";

/** The `code` of a `StoreError`. */
export type StoreErrorCode =
  | "bad-location"
  | "no-store"
  | "no-run"
  | "no-identity"
  | "no-keys"
  | "bad-recipient"
  | "s3-sdk-missing"
  | "store-unavailable"
  | "store-refused"
  | "push-conflict"
  | "bad-erasure"
  | "bad-filter"
  | "bad-query"
  | "too-many-uncatalogued"
  | "duckdb-missing";

/** A store could not be found or reached, or refused what was asked of it. */
export class StoreError extends StagewireError<StoreErrorCode> {}

/** A `catch` handler for reading a run that may be damaged. A store that does not answer says nothing of the run. */
export function unlessOutage<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    const outage = [error, (error as Error | undefined)?.cause].find((cause) => cause instanceof StoreError);
    if (outage) throw outage;
    return fallback;
  };
}

/** Whether a bucket or a disk refused for want of a permission, as an append-only store refuses a delete. */
export function isDenied(error: unknown): boolean {
  return ["store-refused", "EACCES", "EPERM"].includes(codeOf(error) ?? "");
}
