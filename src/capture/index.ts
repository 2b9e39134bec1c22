export { adoptDriver } from "./drivers/adapters.js";
export { type DriverCall, type DriverRequest, watchDriverCalls } from "./drivers/calls.js";
export { Lines, mcpInstrumentId, parseRpc } from "./drivers/mcp.js";
export { storedCommand, type Words, wordsOf } from "./drivers/redis/commands.js";
export { decodeReply, ReplySplitter } from "./drivers/redis/resp.js";
export { type Column, type ResultSet, rowKeysOf } from "./drivers/sql/sql-call.js";
export { readStatement } from "./drivers/sql/statement.js";
export { Decoder } from "./http/body/decoder.js";
export { startCapture } from "./http/capture.js";
export { CapturedMessage } from "./http/message.js";
export {
  type BodyWatcher,
  type Crossing,
  context,
  type FinalExchange,
  type FinalMessage,
  type LiveExchange,
  type Owner,
  type PassingMessage,
} from "./http/owner.js";
export { isTelemetry, mayBeTelemetry } from "./http/telemetry.js";
export { bytesOf, fieldsOf, symbolNamed } from "./http/transports/hooks.js";
export { isTracersWorker, syncSpawnBinding, watchBetweenRuns } from "./sockets/index.js";
