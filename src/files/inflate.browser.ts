// The twin of inflate.ts. A browser inflates only through streams.
import type { InflateAtOnce } from "./inflate.js";

export const inflateAtOnce: InflateAtOnce | undefined = undefined;
