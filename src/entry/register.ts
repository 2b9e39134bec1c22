import { register } from "../integrations/index.js";

export type { AnyRequest, Config, TaggedRequest } from "../integrations/index.js";

await register();
