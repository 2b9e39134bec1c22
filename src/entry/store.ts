export type { Citing } from "../catalog/index.js";
export { type OnProgress, StoreError, type StoreErrorCode, storeReader } from "../files/index.js";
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
  recover,
  recoverAll,
  type SealOptions,
  type SealResult,
  seal,
} from "../manage/index.js";
export type { Filters, Unsearched } from "../read/index.js";
