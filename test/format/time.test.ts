import fc from "fast-check";
import { expect, it } from "vitest";
import { isoTime } from "../../src/util/time.js";

it("writes what toISOString does, within a second and across seconds", () => {
  fc.assert(
    fc.property(fc.integer({ min: -1e15, max: 1e15 }), fc.integer({ min: 0, max: 1500 }), (first, later) => {
      for (const time of [first, first + later]) expect(isoTime(time)).toBe(new Date(time).toISOString());
    }),
    { seed: 4 },
  );
});
