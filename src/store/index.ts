export { type EraseOptions, type EraseResult, erase } from "./erase.js";
export { StoreError, type StoreErrorCode } from "./errors.js";
export { type PushResult, push, pushTo } from "./push.js";
export { type RecoverOptions, type Recovery, recover } from "./recover.js";
export { type SealOptions, type SealResult, seal } from "./seal.js";
export { openStore, type Store } from "./store.js";
