export { stageModel } from "./agent/model.js";
export { stageTools } from "./agent/tools.js";
export type { Config } from "./register/config.js";
export { recordConfigured, register, registerSync } from "./register/register.js";
export type { OnServerEvent } from "./register/servers.js";
export { isRecordHandler, recordHandler } from "./server/handler.js";
export { recordMiddleware } from "./server/middleware.js";
export type { AnyRequest, RequestOptions } from "./server/request.js";
export type { TaggedRequest } from "./server/tags.js";
