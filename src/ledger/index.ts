export type { Batch } from "./batch.js";
export { isErasing, isErasingNotice, whileErasing } from "./erasing.js";
export { type CoveringBatch, Ledger } from "./ledger.js";
export { inclusionProofs, NUMBERED_FILE_BYTES, proofFiles, proofIn } from "./proofs.js";
export type { LedgerEntry } from "./scan.js";
