export { AuditError, type AuditErrorCode } from "./errors.js";
export { type ListedRun, type ListOptions, listRuns } from "./list.js";
export { type ListedModelCall, listModelCalls } from "./list-model-calls.js";
export type { OutputOptions } from "./output.js";
export { exportRuns, type PackResult, type SampleOptions, sampleRuns } from "./pack/write.js";
export { type ReportResult, writeReport } from "./report/write.js";
