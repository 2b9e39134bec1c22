import { expect, test } from "vitest";
import { changesBetween } from "../../src/diff/index.js";
import { withoutNoise } from "../../src/replay/noise.js";

const [A, B, C] = ["a", "b", "c"].map((digit) => `${digit.repeat(8)}-1111-4111-8111-111111111111`);
const FAR = "word ".repeat(100);

test.each([
  ["PASS", `key:${A}`, `key:${B}`, `key:${C}`],
  ["PASS", `${A} ${FAR} ${A}`, `${B} ${FAR} ${B}`, `${C} ${FAR} ${C}`],
  ["FAIL", `${A} ${FAR} yes`, `${B} ${FAR} no`, `${C} ${FAR} no`],
  ["FAIL", A, B, B],
  ["PASS", "order_k3j4h5g6", "order_a1b2c3d4", "order_z9y8x7w6"],
  ["FAIL", "order_k3j4h5g6", "offer_a1b2c3d4", "offer_z9y8x7w6"],
  ["NOT-RUN", "k3j4h5g6", "a1b2c3d4e5", "z9y8x7w6v5"],
  ["NOT-RUN", "approved", "rejected", "approved"],
  ["NOT-RUN", "approved", "rejected", "deferred"],
  ["PASS", "2026-01-01T10:00:00.120Z", "2026-01-01T10:00:00.007Z", "2026-01-01T10:01:00.009Z"],
  ["FAIL", "2026-01-01T10:00:00.120Z", "2026-01-01T11:00:00.007Z", "2026-01-01T11:01:00.009Z"],
  ["NOT-RUN", "count 1", "count 2", "count 3"],
])("%s: %s, then %s and %s", (result, recorded, first, second) => {
  const rows = (after) => {
    const changes = changesBetween("body", recorded, after);
    return changes.length > 0 ? [{ result: "FAIL", name: "exchange", detail: "", changes }] : [];
  };
  expect(withoutNoise(rows(first), rows(second), 500)[0].result).toBe(result);
});
