export {
  AuditError,
  type AuditErrorCode,
  exportRuns,
  listModelCalls,
  type OutputOptions,
  type PackOptions,
  type PackResult,
  type ReportResult,
  type SampleOptions,
  sampleRuns,
  writeReport,
} from "../audit/index.js";
export { type ListOptions, listRuns } from "../catalog/index.js";
export type { ListedModelCall, ListedRun } from "../read/index.js";
