export { AuditError, type AuditErrorCode } from "./errors.js";
export { listModelCalls } from "./list-model-calls.js";
export type { OutputOptions } from "./output.js";
export type { PackedDocument } from "./pack/documents.js";
export { RECORDS_HOLD } from "./pack/guide.js";
export { exportRuns, type PackOptions, type PackResult, type SampleOptions, sampleRuns } from "./pack/write.js";
export { embedRun, type ReportOptions, type ReportResult, writeReport } from "./write-report.js";
