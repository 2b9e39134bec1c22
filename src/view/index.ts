export type { Embedded } from "./report/embedded.js";
export { Embedding, type PlannedFile, readEach } from "./report/embedding.js";
export { reportHtml } from "./report/html.js";
export { nearestJson } from "./show/json.js";
export type { Note } from "./show/notes.js";
export { findStage, openToShow } from "./show/open.js";
export { type RawBytes, type RawChoice, rawBytes, SIDES } from "./show/raw.js";
export { detailStage, type ShownExchange, type ShownMessage, type ShownValue, type StageDetail } from "./show/stage.js";
export { type ExchangeSummary, type RunSummary, type StageSummary, summarizeRun } from "./show/summary.js";
