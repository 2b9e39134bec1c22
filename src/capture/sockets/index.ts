// The floor: whatever a stage exchanges with another process, and nothing records, becomes a boundary.

export { syncSpawnBinding, watchChildren } from "./children.js";
export { watchDatagrams, watchSockets } from "./net.js";
export { declareCall, markHttp, markRecorded, peerOf, unmarkRecorded } from "./peers.js";
export { markReadRecorded, tagPromises, watchBetweenRuns } from "./users.js";
export { isTracersWorker, watchWorkers } from "./workers.js";
