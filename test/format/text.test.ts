import fc from "fast-check";
import { expect, test } from "vitest";
import { byteSpans, normalizeText } from "../../src/format/text.js";

const pieces = fc.array(fc.constantFrom("a", "é", "€", "😀", "\n", "\r\n", "\r ", "x\uFEFF"), { maxLength: 12 });

test("R2 leaves no CR and no leading mark, and is stable", () => {
  expect(normalizeText("\uFEFF\uFEFFa\r\nb\rc\n\uFEFF")).toBe("a\nb\nc\n\uFEFF");
  fc.assert(
    fc.property(pieces, (parts) => normalizeText(normalizeText(parts.join(""))) === normalizeText(parts.join(""))),
    { seed: 3 },
  );
});

test("a span's bytes in the stored parent are the chunk's own text, normalised", () => {
  fc.assert(
    fc.property(fc.constantFrom("", "\uFEFF"), pieces, pieces, pieces, (mark, ...parts) => {
      const [before, chunk, after] = parts.map((part) => part.join(""));
      const parent = mark + before + chunk + after;
      const start = mark.length + before.length;
      const [span] = byteSpans(parent, [{ start, end: start + chunk.length }]);
      expect(String(Buffer.from(normalizeText(parent)).subarray(span.start, span.end))).toBe(normalizeText(chunk));
    }),
    { seed: 4, numRuns: 1000 },
  );
});

test("spans may overlap and come in any order", () => {
  const spans = [
    { start: 2, end: 5 },
    { start: 0, end: 4 },
  ];
  expect(byteSpans("é€😀a", spans)).toEqual([
    { start: 5, end: 10 },
    { start: 0, end: 9 },
  ]);
});

test.each([
  [-1, 1],
  [3, 1],
  [0, 5],
  [0.5, 1],
  [0, 2],
  [2, 4],
])("refuses %s..%s of a😀b", (start, end) => {
  expect(() => byteSpans("a😀b", [{ start, end }])).toThrow(expect.objectContaining({ code: "bad-span" }));
});
