export { StagewireError } from "../format/errors.js";
export type { Policy, Trust } from "../format/record.js";
export { FORMATS } from "../format/versions.js";
export { RecordError, type RecordErrorCode, Refusal } from "./errors.js";
export type {
  Claim,
  Closed,
  Current,
  FileOptions,
  Instrument,
  Label,
  RunOptions,
  RunResult,
  StageOptions,
  WireOptions,
} from "./options.js";
export { run } from "./run.js";
export type { SignOptions } from "./signature.js";
export { current, stage } from "./stage.js";
export { digestOf } from "./value/snapshot.js";
