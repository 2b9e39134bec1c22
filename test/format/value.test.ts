import fc from "fast-check";
import { expect, test } from "vitest";
import { FormatError } from "../../src/format/errors.js";
import { decodeData, decodedClassName, decodeValue, Placeholder } from "../../src/format/value.js";

const SAMPLES = [
  [{ $n: "-0" }, -0],
  [{ $n: "NaN" }, Number.NaN],
  [{ $numbers: "1,2.5,-Infinity" }, [1, 2.5, -Infinity]],
  [{ $undefined: true }, undefined],
  [{ $bigint: "-12" }, -12n],
  [{ $date: "2026-01-01T00:00:00.000Z" }, new Date("2026-01-01")],
  [{ $regexp: "a+", flags: "g" }, /a+/g],
  [{ $utf16: "a\\ud83d" }, "a\ud83d"],
  [{ $bytes: "AQI=", type: "Uint8Array" }, Uint8Array.of(1, 2)],
  [{ $typed: "0.5,2", type: "Float32Array" }, Float32Array.of(0.5, 2)],
  [{ $set: ["a"] }, new Set(["a"])],
  [{ $map: [[{ $n: "1" }, null]] }, new Map([[1, null]])],
  [{ $placeholder: "function", name: "f" }, new Placeholder("function", "f")],
  [{ $$n: "1" }, { $n: "1" }],
];

test.each(SAMPLES)("decodes %j", (json, value) => {
  expect(decodeData(json)).toStrictEqual(value);
});

test("keeps key order, a class's name and an own __proto__", () => {
  const decoded = decodeData(JSON.parse('{"$class":"Document","$order":"2,0,1","__proto__":"x","a":"1","b":"2"}'));
  expect(Object.keys(decoded)).toEqual(["b", "__proto__", "a"]);
  expect(decodedClassName(decoded)).toBe("Document");
});

function decodesOrRefuses(decode) {
  try {
    decode();
  } catch (error) {
    expect(error).toBeInstanceOf(FormatError);
    expect(error.code).toBe("bad-value");
  }
}

test("fuzz: any arrangement of tags decodes or is refused with a code, and pollutes nothing", () => {
  const tags = SAMPLES.flatMap(([json]) => Object.keys(json));
  const key = fc.constantFrom(...tags, "$entries", "$class", "$order", "$hole", "$url", "$x", "__proto__", "polluted");
  const leaf = fc.constantFrom(null, true, 1, "", "1", "0,1", "9".repeat(30), "(", '"', "__proto__", "Int8Array");
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      leaf,
      fc.array(tie("json"), { maxLength: 3 }),
      fc.array(fc.tuple(key, tie("json")), { maxLength: 3 }).map((entries) => Object.fromEntries(entries)),
    ),
  }));
  fc.assert(
    fc.property(json, (value) => decodesOrRefuses(() => decodeData(value))),
    { seed: 6, numRuns: 5000 },
  );
  expect(Object.keys(Object.prototype)).toEqual([]);
});

test("fuzz: any one changed byte of a stored value decodes or is refused with a code", () => {
  const stored = Buffer.from(JSON.stringify(SAMPLES.map(([json]) => json)));
  expect(decodeValue({ recipe: "R4" }, stored)).toHaveLength(SAMPLES.length);
  for (const [at, byte] of stored.entries()) {
    for (let bit = 0; bit < 8; bit++)
      decodesOrRefuses(() => decodeValue({ recipe: "R4" }, stored.with(at, byte ^ (1 << bit))));
  }
});

test.each([
  ["lists", "[", "]"],
  ["sets", '{"$set":[', "]}"],
  ["maps", '{"$map":[[null,', "]]}"],
])("%s nested 100,000 deep are refused by the limit, not by the stack", (_, open, close) => {
  const bytes = Buffer.from(`${open.repeat(100_000)}null${close.repeat(100_000)}`);
  expect(() => decodeValue({ recipe: "R4" }, bytes)).toThrow(/nesting deeper than/);
});
