export { stageModel } from "./agent/model.js";
export { stageTools } from "./agent/tools.js";
export type { Config } from "./register/config.js";
export { register, registerSync } from "./register/register.js";
export { recordHandler } from "./server/handler.js";
export { recordMiddleware } from "./server/middleware.js";
export type { AnyRequest, RequestOptions } from "./server/request.js";
export type { TaggedRequest } from "./server/tags.js";
