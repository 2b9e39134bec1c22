// `npm test` leaves out the slowest cases. The suite `slow` runs the whole of each file that imports this one.
import { test } from "vitest";

const runsEverything = process.env.STAGEWIRE_SLOW === "1";

/** A test that takes seconds, such as one that starts several processes or moves hundreds of megabytes. */
export const slowTest = test.runIf(runsEverything);

/** Every `step`th case, or all of them in the suite. A prime step keeps clear of patterns in the list. */
export const sampleOf = <Case>(cases: Case[], step: number) =>
  runsEverything ? cases : cases.filter((_, index) => index % step === 0);
