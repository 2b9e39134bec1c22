export type { Definition } from "./api/definition.js";
export { drain } from "./api/drain.js";
export { ANY_STAGE, IS_SCRATCH, isDisabled, STAND_BY } from "./api/internal.js";
export { type LazyRun, LazyScope } from "./api/lazy-scope.js";
export type {
  ChunkOptions,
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
} from "./api/options.js";
export { recordDriver } from "./api/record-driver.js";
export { run } from "./api/run.js";
export { currentScope, type RunScope } from "./api/scope.js";
export { bind, current, definitionOf, stage } from "./api/stage.js";
export type { StandBy } from "./api/stand-by.js";
export { navigationOf } from "./call/navigation.js";
export { type RequestHead, SERVE, ServedRequest, type Serving } from "./call/served.js";
export { Chain, type PendingGap } from "./chain/chain.js";
export { closingDraft } from "./chain/closing-draft.js";
export { addLinks } from "./chain/links.js";
export {
  headerLine,
  OPEN_FORMAT,
  type OpenFileNote,
  type OpenHeader,
  thisWriter,
  writerState,
} from "./chain/open-file.js";
export { RunFiles } from "./chain/run-files.js";
export { identityOf, prepareSigner, type SignOptions } from "./chain/signature.js";
export { RecordError, type RecordErrorCode, Refusal, warn } from "./errors.js";
export { asideInReplay, asReplayOf, type Replay, replaySource } from "./run/replay-source.js";
export { isPlainPromise } from "./streams/follow.js";
export { type Patch, Patcher } from "./streams/patcher.js";
export { clearTimeout, setTimeout } from "./timers.js";
export { dataProperty, types } from "./value/kinds.js";
export { digestOf } from "./value/snapshot.js";
