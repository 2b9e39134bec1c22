export {
  type AnyRequest,
  type RequestOptions,
  recordHandler,
  recordMiddleware,
  type TaggedRequest,
} from "../integrations/index.js";
