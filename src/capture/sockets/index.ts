// The floor: whatever a stage exchanges with another process, and nothing records, becomes a boundary.
export { declareCall, markRecorded, peerOf } from "./peers.js";
