import fc from "fast-check";
import { expect, test } from "vitest";
import { timelineOf, withAncestors } from "../../src/view/model/timeline.js";

function stored(node: string, call: number, parent?: string) {
  const time = { started: new Date(call * 1000).toISOString(), ended: new Date(call * 1000 + 500).toISOString() };
  return { node, record: { time, stagewire: { call: String(call), parent } } } as any;
}

const sideBySide = [stored("a1", 3, "a"), stored("b1", 4, "b"), stored("a", 1), stored("b", 2)];

test("a call stands under its own parent, though another began in between", () => {
  const { lines, length } = timelineOf(sideBySide);
  expect(lines.map(({ stored, depth, start }) => [stored.node, depth, start])).toEqual([
    ["a", 0, 0],
    ["a1", 1, 2000],
    ["b", 0, 1000],
    ["b1", 1, 3000],
  ]);
  expect(length).toBe(3500);
});

test("a line that is picked out keeps its parent above it", () => {
  const picked = withAncestors(timelineOf(sideBySide).lines, ({ stored }, at) => at === 0 || stored.node === "b1");
  expect(picked.map(({ stored }) => stored.node)).toEqual(["a", "b", "b1"]);
});

test("whatever parents the records name, each is shown once, and never under another", () => {
  const property = fc.property(fc.array(fc.nat(25), { minLength: 20, maxLength: 20 }), (parents) => {
    const { lines } = timelineOf(parents.map((parent, at) => stored(String(at), at, String(parent))));
    expect(new Set(lines.map(({ stored }) => stored.node)).size).toBe(20);
    for (const [at, { stored, depth }] of lines.entries()) {
      const above = lines.slice(0, at).findLast((line) => line.depth < depth);
      if (depth > 0) expect(above?.stored.node).toBe(stored.record.stagewire?.parent);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
