export {
  AuditError,
  type AuditErrorCode,
  exportRuns,
  listModelCalls,
  type OutputOptions,
  type PackedDocument,
  type PackOptions,
  type PackResult,
  type ReportOptions,
  type ReportResult,
  type SampleOptions,
  sampleRuns,
  writeReport,
} from "../audit/index.js";
export { type ListOptions, listRuns } from "../catalog/index.js";
export type { ListedModelCall, ListedRun } from "../read/index.js";
