export {
  AlteredError,
  bodyEntry,
  checkKept,
  codingOf,
  decodeSet,
  fileOf,
  isBody,
  readDecodedBody,
  readEntry,
  readKept,
  readValue,
} from "./content.js";
export { type Evaluation, readEvaluation } from "./evaluation.js";
export {
  type Columns,
  checkFilters,
  type Filters,
  filteredColumns,
  looksInside,
  passesFilters,
  RUN_STATES,
  readsContent,
  sameName,
  type Unsearched,
  usesModel,
  valuesOf,
} from "./filters.js";
export { grep } from "./grep.js";
export { journalLines, readJournalFacts } from "./journal.js";
export {
  type Candidate,
  candidatesOf,
  compareRuns,
  type FoundRun,
  findRun,
  judgeCandidate,
  type ListedRun,
} from "./list.js";
export { folderAsRun, type LocatedRuns, locateEvidence, locateRun, openFolder, openStore } from "./locate.js";
export { parseReply, unwrappedAwsEvent } from "./model-call/body.js";
export { type ParsedCall, readCall } from "./model-call/call.js";
export {
  type MessagePart,
  partsOfMessages,
  replyMessageParts,
  requestMessageParts,
} from "./model-call/conversation.js";
export { parseJson } from "./model-call/json.js";
export { type ListedModelCall, listedModelCalls, type ModelCall, readModelCalls } from "./model-call/read.js";
export { openRun, type RecordedStage, type Run, readRunAt, runAt } from "./open.js";
export {
  CITED_FOLDER,
  citedRun,
  type Draw,
  GUIDE_FILE,
  isPack,
  ownRun,
  PACK_FILE,
  type PackMember,
  type PackStatement,
  packFormatOf,
  REPORT_FILE,
  RUNS_FOLDER,
  readStatement,
  SUMS_FILE,
} from "./pack.js";
export {
  decodedConfig,
  everyTagOf,
  inStartingOrder,
  isServed,
  namedInstrument,
  tagsOf,
  trustOf,
  upstreamNodesOf,
} from "./records.js";
export {
  type CallRow,
  citedIds,
  OUTCOMES,
  type RunRow,
  type RunRows,
  rowsOf,
  type StageRow,
  traceIds,
} from "./rows.js";
export {
  isComplete,
  kindOf,
  RunError,
  type RunErrorCode,
  readManifest,
  readRun,
  readVerifiedRun,
  recordFiles,
  type StoredRecord,
  type StoredRun,
  statedHead,
} from "./run.js";
export type { SetupItem } from "./setup.js";
export { readSideFiles, type SideFile, sideFilesIn } from "./side-files.js";
export { type AnyRun, isStore, isStoreOrEmpty, RunHandle, runIn, Store } from "./store.js";
export { outputRecordOf, readArguments, readInput } from "./values.js";
