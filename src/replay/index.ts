export type { ReplayOptions, ReplayReport } from "./check.js";
export { REDERIVE_CODES, REPLAY_CODES, type RederiveCode, type ReplayCode } from "./codes.js";
export { AWS_KEYS, VENDOR_KEYS } from "./environment.js";
export type { ReplayFinding } from "./findings.js";
export { type RederiveOptions, type RederiveReport, rederive } from "./rederive.js";
export { replay, replayOne } from "./replay.js";
export type { CheckReport, CheckRow } from "./report.js";
export { replayAll, reportOfOne, type StoreReport } from "./store-report.js";
export { openSuite, StoreSuite, type Suite, type SuiteOptions } from "./suite.js";
