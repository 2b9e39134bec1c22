import { expect, test } from "vitest";
import { SharedEdges, withoutEdges } from "../../src/read/shared-edges.js";

test("equal edges become one object, and edges that differ keep their own members", () => {
  const citing = (more = {}) => ({
    inputs: [{ role: "edge", name: "receipt:a", digest: "1", ...more }],
    stagewire: { edges: [{ from: "a", basis: "declared", ...more }] },
  });
  const records = [citing(), citing(), citing({ digest: "2" }), citing(), citing({ open: "true" })];
  const [before, shared] = [structuredClone(records), new SharedEdges()];
  for (const record of records) shared.shareIn(record as never);
  expect(records).toEqual(before);
  expect(records[1].inputs[0]).toBe(records[0].inputs[0]);
  expect(records[1].stagewire.edges[0]).toBe(records[0].stagewire.edges[0]);
});

test("only whole, plain edges are cut from a manifest", () => {
  const cut = (edges) => JSON.parse(withoutEdges(JSON.stringify({ chain: [',"edges":['], edges, format: "x" })));
  const [plain, escaped] = ["a]},", 'a"'].map((from) => ({ from, to: "b" }));
  expect(cut([plain, plain])).toEqual({ chain: [',"edges":['], edges: [], format: "x" });
  expect(cut([plain, escaped, plain]).edges).toEqual([escaped, plain]);
  expect(cut(undefined)).not.toHaveProperty("edges");
});
