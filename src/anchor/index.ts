export { type AnchorOptions, type AnchorOutcome, type AnchorResult, anchor, FindingsError } from "./anchor.js";
export { AnchorError, type AnchorErrorCode } from "./errors.js";
export { type KeygenOptions, keygen, type NewKey } from "./keygen.js";
export { review } from "./review/location.js";
export { findPersonal } from "./review/personal.js";
export type { Review, ReviewOptions } from "./review/review.js";
export type { Finding } from "./review/scanner.js";
export { type SignAllResult, type SignResult, sign, signAll } from "./sign.js";
export { type UpgradeOptions, type UpgradeOutcome, type UpgradeResult, upgrade } from "./upgrade.js";
