import { StagewireError } from "../format/errors.js";

export type StoreErrorCode =
  | "bad-location"
  | "no-store"
  | "no-run"
  | "s3-sdk-missing"
  | "store-unavailable"
  | "store-refused"
  | "push-conflict"
  | "push-refused"
  | "bad-erasure";

export class StoreError extends StagewireError<StoreErrorCode> {}
