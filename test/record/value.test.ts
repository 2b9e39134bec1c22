import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { digestOf } from "../../src/entry/record.js";
import { canonicalText } from "../../src/format/canonical.js";
import { digestBytes } from "../../src/format/digest.js";
import { decodedClassName, decodeValue, Placeholder } from "../../src/format/value.js";
import { snapshot as take } from "../../src/record/value/snapshot.js";
import { Secrets } from "../../src/redact/secrets.js";

const snapshot = (value, hook?) => take(value, { secrets: new Secrets(), hook });
const textOf = (value, hook?) => Buffer.from(snapshot(value, hook).bytes).toString();
const roundTrip = (value): any => {
  const taken = snapshot(value);
  return decodeValue(taken, taken.original ?? taken.bytes);
};

describe("the value encoding", () => {
  it("is canonical and gives back any data, key order included", () => {
    const anyUnit = fc.integer({ min: 0, max: 0xffff }).map((unit) => String.fromCharCode(unit));
    const key = fc.oneof(
      fc.constantFrom("__proto__", "$n", "$$", "$", "$order", "$class", "1", "10", "2", "\u{1F600}", "\uE000", "!", ""),
      fc.string({ unit: anyUnit, maxLength: 3 }),
    );
    const data = fc.anything({
      key,
      values: [fc.double(), fc.boolean(), fc.string({ unit: anyUnit }), fc.constant(null), fc.constant(undefined)],
      withBigInt: true,
      withDate: true,
      withMap: true,
      withSet: true,
      withTypedArray: true,
      withNullPrototype: true,
      maxDepth: 3,
    });
    const order = (value) => JSON.stringify(value, (_, held) => (typeof held === "bigint" ? "" : held));
    fc.assert(
      fc.property(data, (inner) => {
        const text = textOf([inner]);
        expect(canonicalText(JSON.parse(text))).toBe(text);
        expect(roundTrip([inner])).toEqual([inner]);
        expect(order(roundTrip([inner]))).toBe(order([inner]));
      }),
      { seed: 7, numRuns: 1500 },
    );
  });

  it.each([
    [1, '{"$n":"1"}'],
    [["1"], '["1"]'],
    [-0, '{"$n":"-0"}'],
    [[0, -0, Number.NaN, 1e21], '{"$numbers":"0,-0,NaN,1e+21"}'],
    [undefined, '{"$undefined":true}'],
    [null, "null"],
    [{ b: true, a: null }, '{"$order":"1,0","a":null,"b":true}'],
    [{ $n: "x" }, '{"$$n":"x"}'],
    ["😀".slice(0, 1), '{"$utf16":"\\\\ud83d"}'],
    [new Float32Array([0.5, -0]), '{"$typed":"0.5,-0","type":"Float32Array"}'],
    [[Buffer.from("hi")], '[{"$bytes":"aGk=","type":"Buffer"}]'],
    [Object.assign(new Array(2), { 1: "x" }), '[{"$hole":true},"x"]'],
    [new Date(Number.NaN), '{"$date":"invalid"}'],
    [new URL("http://localhost/a"), '{"$url":"http://localhost/a"}'],
    [/a/gi, '{"$regexp":"a","flags":"gi"}'],
  ])("writes %o as %s", (value, text) => {
    expect(textOf(value)).toBe(text);
    expect(roundTrip(value)).toStrictEqual(value);
  });

  it("leaves bytes untouched and gives back their type", () => {
    for (const bytes of [Buffer.from("\uFEFFa\r\n"), new Uint8Array([255, 0]), new Uint8Array([1, 2]).buffer]) {
      expect(snapshot(bytes)).toMatchObject({ recipe: "R1", digest: digestBytes(new Uint8Array(bytes)) });
      expect(roundTrip(bytes)).toStrictEqual(bytes);
    }
  });

  it("normalises text, and remembers the original", () => {
    expect(textOf("\uFEFFa\r\nb\rc")).toBe("a\nb\nc");
    expect(roundTrip("\uFEFFa\r\n")).toBe("\uFEFFa\r\n");
    expect(digestOf("a\r\n")).toBe(digestBytes("a\n"));
  });

  it("records an instance as its class name and data, and encodes the decoded one alike", () => {
    class Document {
      pageContent = "text";
      metadata = { page: 1 };
    }
    const decoded = roundTrip(new Document());
    expect({ ...decoded }).toEqual({ pageContent: "text", metadata: { page: 1 } });
    expect(decodedClassName(decoded)).toBe("Document");
    expect(textOf(decoded)).toBe(textOf(new Document()));
    expect(roundTrip(new RangeError("why"))).toMatchObject({ message: "why" });
  });

  it("runs no getter, proxy trap or toJSON", () => {
    const fail = () => expect.fail("application code ran");
    const value = {
      lazy: Object.defineProperty({}, "x", { get: fail, enumerable: true }),
      proxy: new Proxy({}, { ownKeys: fail, get: fail, has: fail, getPrototypeOf: fail }),
      toJSON: fail,
    };
    expect(roundTrip(value)).toEqual({
      lazy: { x: new Placeholder("getter") },
      proxy: new Placeholder("proxy"),
      toJSON: new Placeholder("function"),
    });
  });

  it("puts a placeholder in the place of what is not data", () => {
    class Client {
      baseURL = "http://localhost";
      options = { hooks: [() => {}] };
    }
    class Private {
      #held = 1;
      held() {
        return this.#held;
      }
    }
    const value = [new Client(), new Private(), new AbortController().signal, Promise.resolve()];
    expect(roundTrip(value)).toEqual([
      new Placeholder("instance", "Client"),
      new Placeholder("opaque", "Private"),
      new Placeholder("signal"),
      new Placeholder("promise"),
    ]);
    expect(snapshot(value).placeholders).toBe(4);
  });

  it("stops at the limit on depth, within what the verifier reads", () => {
    let deep: any = "bottom";
    for (let i = 0; i < 100_000; i++) deep = new Map([["k", deep]]);
    expect(textOf(deep)).toContain('{"$placeholder":"too-deep"}');
    expect(roundTrip(deep)).toBeInstanceOf(Map);
  });

  it("refuses a value past the limit on size before building it", () => {
    expect(() => snapshot(new Array(2 ** 30))).toThrow(/larger than 268435456 bytes/);
    expect(() => snapshot(new Array(300).fill("x".repeat(2 ** 20)))).toThrow(/larger than/);
  });

  it("lets the application encode its own classes", () => {
    class Money {
      #cents = 5;
      cents() {
        return this.#cents;
      }
    }
    const hook = (value) => (value instanceof Money ? { cents: value.cents() } : undefined);
    expect(textOf([new Money()], hook)).toBe('[{"cents":{"$n":"5"}}]');
    expect(textOf([new Money()], () => expect.fail("no"))).toBe('[{"$placeholder":"encode-failed","name":"Money"}]');
  });

  it("reads another realm's data as data", () => {
    const source = "({ list: [1, 2], map: new Map([[1, new Date(0)]]), bytes: new Uint8Array(1) })";
    expect(textOf(runInNewContext(source))).toBe(textOf(new Function(`return ${source}`)()));
  });
});
