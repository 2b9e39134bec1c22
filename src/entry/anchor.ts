export type { Finding, Review, ReviewOptions } from "../anchor/index.js";
export {
  AnchorError,
  type AnchorErrorCode,
  type AnchorOptions,
  type AnchorOutcome,
  type AnchorResult,
  anchor,
  FindingsError,
  type KeygenOptions,
  keygen,
  type NewKey,
  review,
  type SignAllResult,
  type SignResult,
  sign,
  signAll,
  type UpgradeOptions,
  type UpgradeOutcome,
  type UpgradeResult,
  upgrade,
} from "../anchor/index.js";
export type { SignOptions } from "../record/index.js";
