import fc from "fast-check";
import { expect, it } from "vitest";
import { Matcher } from "../../src/redact/matcher.js";
import { mergeSpans } from "../../src/redact/spans.js";

// Two letters, so that needles share their grams and overlap in the haystack.
const text = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("a", "b"), minLength, maxLength });

function everyOccurrence(haystack, needles) {
  const starts = Array.from(haystack, (_, at) => at);
  return needles.flatMap((needle) =>
    starts.filter((at) => haystack.startsWith(needle, at)).map((start) => ({ start, end: start + needle.length })),
  );
}

it("finds just what a plain search finds, also after some needles are deleted", () => {
  const needles = fc.array(fc.record({ needle: text(1, 24), deleted: fc.boolean(), before: text(0, 10) }));
  fc.assert(
    fc.property(needles, (all) => {
      const matcher = new Matcher();
      const texts = all.map(({ needle }) => needle);
      for (const added of texts) matcher.add(added);
      for (const [i, { deleted }] of all.entries()) if (deleted) matcher.delete(texts[i]);

      const haystack = all.map(({ before, needle }) => before + needle).join("");
      const kept = all.filter(({ deleted }) => !deleted).map(({ needle }) => needle);
      expect(matcher.find(Buffer.from(haystack))).toEqual(mergeSpans(everyOccurrence(haystack, kept)));
    }),
    { seed: 9, numRuns: 500 },
  );
});

it("finds each of ten thousand needles that begin and end alike", () => {
  const matcher = new Matcher();
  const needles = Array.from({ length: 10_000 }, (_, n) => `token-of-user-${n}@tenant.example.org`);
  expect(needles.filter((needle) => !matcher.add(needle))).toEqual([]);
  expect(matcher.find(Buffer.from(needles.join(" @tenant.example.org ")))).toHaveLength(needles.length);
});

it("takes all of a text for a match rather than search it for long", () => {
  const matcher = new Matcher();
  expect(matcher.add("a".repeat(4000))).toBe(false);
  const haystack = Buffer.from(`${"a".repeat(3999)}b`.repeat(250));
  expect(matcher.find(haystack)).toEqual([{ start: 0, end: haystack.length }]);
});
