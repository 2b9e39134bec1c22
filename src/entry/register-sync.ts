import { registerSync } from "../integrations/index.js";

export type { Config, TaggedRequest } from "../integrations/index.js";

registerSync();
