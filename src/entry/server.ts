export { type RequestOptions, recordHandler, recordMiddleware } from "../integrations/index.js";
