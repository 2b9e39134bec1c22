export type { Citing } from "../catalog/index.js";
export {
  type KeyAccess,
  type OnProgress,
  StoreError,
  type StoreErrorCode,
  storeReader,
  withKeys,
} from "../files/index.js";
export {
  type EraseOptions,
  type EraseResult,
  erase,
  type KeptRun,
  type PushOptions,
  type PushResult,
  push,
  pushTo,
  type RecoverAllResult,
  RecoverError,
  type RecoverErrorCode,
  type RecoverOptions,
  type RecoverResult,
  type RekeyOptions,
  type RekeyResult,
  recover,
  recoverAll,
  rekey,
  type SealOptions,
  type SealResult,
  seal,
} from "../manage/index.js";
export type { Filters, Unsearched } from "../read/index.js";
