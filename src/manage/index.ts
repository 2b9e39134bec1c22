export { type EraseOptions, type EraseResult, erase } from "./erase/erase.js";
export type { KeptRun } from "./erase/keep.js";
export { type PushOptions, type PushResult, push, pushTo } from "./push.js";
export { RecoverError, type RecoverErrorCode, type RecoverOptions, type RecoverResult, recover } from "./recover.js";
export { type RecoverAllResult, recoverAll } from "./recover-all.js";
export { type RekeyOptions, type RekeyResult, rekey } from "./rekey.js";
export { type SealOptions, type SealResult, seal } from "./seal.js";
