import { register } from "../integrations/index.js";

export type { Config, TaggedRequest } from "../integrations/index.js";

await register();
