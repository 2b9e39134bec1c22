export { type ChangesOptions, listChanges, type SetupChange } from "./changes.js";
export { type ChosenRuns, chooseRuns } from "./choose.js";
export { type Citing, runsCiting, runsToErase } from "./erasure.js";
export { type ListOptions, listRuns, openRuns } from "./find.js";
export { cachingReader, NewRows } from "./new-rows.js";
export { listSources, openTracer, type SourcesOptions, traceRun } from "./sources.js";
export { querySql } from "./sql.js";
export { dropCatalog, removeErasedRows, updateCatalog } from "./update.js";
export { type UsageReport, type UsageRow, usageOf } from "./usage.js";
