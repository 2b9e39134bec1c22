// Cuts and set items are checked over a stream, so the answer must not depend on where its pieces end.
import fc from "fast-check";
import { expect, test } from "vitest";
import { setStage } from "../../../scripts/vectors/chains.js";
import { writeFiles } from "../../../scripts/vectors/files.js";
import { forge, sha256 } from "../../../scripts/vectors/forge.js";
import { verify } from "../../../src/entry/verify.js";
import { SetContentCheck } from "../../../src/verify/chain/collections.js";
import { CutCheck } from "../../../src/verify/chain/cuts.js";
import { tempDir } from "../../support/project.js";
import { codes } from "../support.js";

const pieces = fc.array(fc.string({ unit: fc.constantFrom("*", "*", "*", "a"), maxLength: 4 }), {
  minLength: 1,
  maxLength: 4,
});

function holds(check, parts) {
  for (const part of parts) check.add(Buffer.from(part));
  return check.problem === undefined;
}

test("cuts hold exactly when each lies in the bytes and is all *", () => {
  fc.assert(
    fc.property(pieces, fc.array(fc.tuple(fc.nat(6), fc.nat(8)), { maxLength: 3 }), (parts, spans) => {
      const whole = parts.join("");
      const cuts = spans.map(([start, end]) => ({ start: String(start), end: String(end), reason: "" }));
      const wanted = spans.every(
        ([start, end]) => start <= end && end <= whole.length && !whole.slice(start, end).includes("a"),
      );
      return holds(new CutCheck(cuts), parts) === wanted;
    }),
    { seed: 10, numRuns: 5000 },
  );
});

test("a set's content holds exactly when it is the items end to end", () => {
  fc.assert(
    fc.property(pieces, pieces, (parts, items) => {
      const list = items.map((item) => ({ digest: sha256(item), bytes: String(item.length), recipe: "R2" }));
      return holds(new SetContentCheck(list), parts) === (parts.join("") === items.join(""));
    }),
    { seed: 11, numRuns: 10_000 },
  );
});

test("a fault at the far end of a large file on disk is found", async () => {
  const large = "*".repeat(5 * 2 ** 20);
  const cuts = [{ start: "0", end: String(large.length + 1), reason: "secret" }];
  const run = (last) =>
    forge([
      setStage({ items: [large, "*"], content: large + last }),
      { name: "call", outputs: [{ name: "body", data: Buffer.from(large + last), cuts }] },
    ]);
  expect(codes(await verify(writeFiles(tempDir(), run("*"))))).toEqual([]);
  expect(codes(await verify(writeFiles(tempDir(), run("a"))))).toEqual(["bad-cut", "set-mismatch"]);
});
