export { type RequestHead, SERVE, Served, type Serving } from "./call/served.js";
export { Chain } from "./chain/chain.js";
export { closingDraft } from "./chain/closing-draft.js";
export type { Definition } from "./definition.js";
export {
  headerLine,
  OPEN_FORMAT,
  type OpenFileNote,
  type OpenHeader,
  thisWriter,
  writerState,
} from "./disk/open-file.js";
export { RunFiles } from "./disk/run-files.js";
export { drain } from "./drain.js";
export { RecordError, type RecordErrorCode, Refusal } from "./errors.js";
export type {
  Claim,
  Closed,
  Current,
  FileOptions,
  Instrument,
  Label,
  Release,
  RunOptions,
  RunResult,
  StageOptions,
  WireOptions,
} from "./options.js";
export { asReplayOf, type Replay, replaySource } from "./replay-source.js";
export { run } from "./run.js";
export { identityOf, prepareSigner, type SignOptions } from "./signature.js";
export { bind, current, definitionOf, stage } from "./stage.js";
export { clearTimeout, setTimeout } from "./timers.js";
export { types } from "./value/kinds.js";
export { digestOf } from "./value/snapshot.js";
