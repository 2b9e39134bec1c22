import { dayExists, TIME_WITH_ZONE, TIME_WITHOUT_ZONE } from "../util/index.js";
import type { Shape } from "./shape.js";

/** RFC 3339. `Date.parse` alone would take 30 February, and a time without a zone as local. */
export const timestamp: Shape = (found) => {
  if (typeof found === "string" && TIME_WITH_ZONE.test(found) && dayExists(found)) return undefined;
  const code = typeof found === "string" && TIME_WITHOUT_ZONE.test(found) ? "time-without-zone" : undefined;
  return { path: [], wanted: "an RFC 3339 time with its zone", found, ...(code && { code }) };
};
