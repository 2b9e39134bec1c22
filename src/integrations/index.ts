export { stageModel } from "./agent/model.js";
export { stageTools } from "./agent/tools.js";
export { recordHandler } from "./server/handler.js";
export { recordMiddleware } from "./server/middleware.js";
export type { RequestOptions } from "./server/request.js";
