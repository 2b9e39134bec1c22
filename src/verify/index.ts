// `stagewire/verify`: imports nothing of the recorder, and runs in a browser too.
export { canonicalize, type Json } from "../format/canonical.js";
export { digest } from "../format/digest.js";
export { FormatError, type FormatErrorCode, StagewireError } from "../format/errors.js";
export {
  checkInclusion,
  type InclusionProof,
  type MerkleTree,
  merkleRoot,
  merkleTree,
  proveInclusion,
} from "../format/merkle.js";
export type { Entry, Manifest, StageRecord } from "../format/record.js";
export type { RunReport } from "./chain/run.js";
export { REASON_CODES, type ReasonCode } from "./codes.js";
export { VerifyError, type VerifyErrorCode } from "./errors.js";
export { folderReader } from "./folder-reader.js";
export { memoryReader } from "./memory-reader.js";
export type { Requirement, VerifyOptions } from "./options.js";
export type { RootFile, Roots } from "./provenance/roots.js";
export { type FolderEntry, ReadError, type ReadErrorCode, type Reader } from "./reader.js";
export type { Report, Result, Row } from "./report.js";
export { verify } from "./verify.js";
