export { startCapture } from "./http/capture.js";
export { context } from "./http/context.js";
export type { FinalExchange, FinalMessage, LiveExchange, Owner } from "./http/contract.js";
export { CapturedMessage } from "./http/message.js";
export { bytesOf, fieldsOf, symbolNamed } from "./http/transports/hooks.js";
