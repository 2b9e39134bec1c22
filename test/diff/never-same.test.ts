import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compareValues } from "../../src/diff/values.js";
import { openRun } from "../../src/entry/read.js";
import { current, stage } from "../../src/entry/record.js";
import { diff, rederive, replay } from "../../src/entry/replay.js";
import { decodeData } from "../../src/format/value.js";
import { codes, receipt, record } from "../replay/support.js";
import { root } from "../support/project.js";
import { sampleOf } from "../support/slow.js";

class Money {
  #cents;
  currency = "EUR";
  constructor(cents) {
    this.#cents = cents;
  }
  get cents() {
    return this.#cents;
  }
}
class Approval {
  constructor(held) {
    this.held = held;
  }
}
class Denial extends Approval {}

/** Each keeps all of what it is given, so different values in give different values out. `true`: diff can see it. */
const WRAPPERS = {
  list: [(held) => [held], true],
  field: [(held) => ({ held }), true],
  operator: [(held) => ({ $set: [held] }), true],
  classField: [(held) => ({ $class: "Approval", held }), true],
  set: [(held) => new Set([[held]]), true],
  map: [(held) => new Map([["held", held]]), true],
  mapKey: [(held) => new Map([[[held], 1]]), true],
  approval: [(held) => new Approval(held), true],
  denial: [(held) => new Denial(held), true],
  named: [(held) => Object.assign([], { held }), true],
  onMap: [(held) => Object.assign(new Map(), { held }), true],
  onDate: [(held) => Object.assign(new Date(0), { held }), true],
  cause: [(held) => new Error("no", { cause: held }), true],
  errors: [(held) => new AggregateError([held], "no"), true],
  twice: [(held) => [held, held], true],
  ring: [
    (held) => {
      const ring = { held };
      return Object.assign(ring, { next: { back: ring } });
    },
    true,
  ],
  proxy: [(held) => new Proxy([held], {})],
  private: [(held) => new Money(held)],
  getter: [(held) => Object.defineProperty({}, "held", { get: () => held, enumerable: true })],
  hidden: [(held) => Object.defineProperty({}, "held", { value: [held] })],
  symbol: [(held) => ({ [Symbol.for("held")]: [held] })],
  closure: [(held) => ({ get: () => held })],
  promise: [(held) => [Promise.resolve(held)]],
  weak: [(held) => Object.assign(new WeakRef([held]), { id: 1 })],
};

const LEAVES = [
  ...[0, -0, 1, Number.NaN, 1n, true, false, null, "", "1", "true", "null", '{"$n":"1"}', "\ud83d", "\ufffd", "*"],
  ...[
    {},
    [],
    new Set(),
    new Map(),
    new Date(0),
    new Date(1),
    new Date(Number.NaN),
    /a/,
    /a/g,
    new URL("http://localhost"),
  ],
  ...[
    Buffer.from("1"),
    Buffer.from([255]),
    new Blob(["1"]),
    new Blob(["2"]),
    new File(["1"], "a"),
    new File(["1"], "b"),
  ],
  ...[new TypeError("no"), new RangeError("no"), '{"id":12345678901234567890}', '{"id":12345678901234567891}'],
];
const UNDER_A_CUT = [{ password: "first-0123456789" }, { password: "other-9876543210" }];

const build = ([leaf, wrappers]) =>
  wrappers.reduce((held, name) => WRAPPERS[name][0](held), [...LEAVES, ...UNDER_A_CUT][leaf]);
const isVisible = ([leaf, wrappers]) => leaf < LEAVES.length && wrappers.every((name) => WRAPPERS[name][1]);

/** One run with a stage for each value, since a run costs more than a stage. */
const recordAll = (values) => record(() => values.forEach((value, i) => void stage(`s${i}`, () => value)()));

async function verdicts(pairs, options?) {
  const [a, b] = [await recordAll(pairs.map(([x]) => x)), await recordAll(pairs.map(([, y]) => y))];
  const { stages } = await diff(a.dir, b.dir, options);
  return stages.map(
    ({ verdict }) =>
      ({ "first-difference": "different", downstream: "different", reconverged: "same" })[verdict] ?? verdict,
  );
}

test("two different values are never the same, and equal ones never different", async () => {
  const leaf = fc.nat(LEAVES.length + UNDER_A_CUT.length - 1);
  const wrappers = fc.array(fc.constantFrom(...Object.keys(WRAPPERS)), { maxLength: 3 });
  const nearPair = fc.oneof(
    fc.tuple(leaf, leaf, wrappers).map(([a, b, around]) => [
      [a, around],
      [b, around],
    ]),
    fc.tuple(leaf, wrappers, wrappers).map(([inside, a, b]) => [
      [inside, a],
      [inside, b],
    ]),
    fc.tuple(leaf, wrappers).map((recipe) => [recipe, recipe]),
  );
  const bare = LEAVES.slice(0, 16).flatMap((_, a) =>
    [8, 9, 10, 11, 12, 26].map((b) => [
      [a, []],
      [b, []],
    ]),
  );
  const cuts = [
    [
      [LEAVES.length, []],
      [LEAVES.length + 1, []],
    ],
  ];
  const pairs = [...sampleOf(fc.sample(nearPair, { seed: 13, numRuns: 500 }), 7), ...bare, ...cuts];
  const found = await verdicts(pairs.map((pair) => pair.map(build)));
  for (const [i, [a, b]] of pairs.entries()) {
    const expected = isDeepStrictEqual(a, b) ? "same" : "different";
    const allowed =
      isVisible(a) && isVisible(b) ? [expected] : ["could-not-check", ...(expected === "same" ? [] : [expected])];
    expect(allowed, JSON.stringify([a, b])).toContain(found[i]);
  }
});

describe("what could not be checked", () => {
  test("is named, and can be ignored, but hides no difference beside it", async () => {
    const value = (total) => ({ total, rows: new Proxy([], {}), price: new Money(1), password: "first-0123456789" });
    const [a, b] = [await recordAll([value(1)]), await recordAll([value(1)])];
    expect((await diff(a.dir, b.dir)).stages[0].unchecked).toEqual([
      "output result.rows is a placeholder (proxy), result.price.#private is a placeholder (private), result.password had a secret cut from it",
    ]);
    expect(
      await verdicts(
        [
          [value(1), value(1)],
          [value(1), value(2)],
        ],
        { ignore: ["rows,#private,password"] },
      ),
    ).toEqual(["same", "different"]);
    expect(await verdicts([[value(1), value(2)]])).toEqual(["different"]);
  });

  test.each([
    ["a set's items", (n) => stage("s", () => void current().set("rows", [new Money(n)]))],
    [
      "a stream's items",
      (n) => () => [
        ...stage("s", function* () {
          yield new Money(n);
        })(),
      ],
    ],
    [
      "an error under a cut",
      (n) =>
        stage("s", () => {
          throw new Error(`postgres://app:password-${n}@localhost/db`);
        }),
    ],
    [
      "a withheld error",
      (n) => () =>
        stage(
          "s",
          (name) => {
            throw new Error(name);
          },
          { inputs: [{ withhold: true }] },
        )(`name ${n}`),
    ],
  ])("includes %s", async (_, pipeline) => {
    const [a, b] = [await record(pipeline(1)), await record(pipeline(2))];
    expect((await diff(a.dir, b.dir)).summary.result).toBe("NOT-RUN");
  });

  test("does not include a stream in a result, whose items are recorded", async () => {
    const pipeline = async () => {
      for await (const _ of stage("s", () => ({ stream: ReadableStream.from(["a"]) }))().stream);
    };
    expect((await diff((await record(pipeline)).dir, (await record(pipeline)).dir)).summary.result).toBe("PASS");
  });

  test("is no PASS for rederive or replay", async () => {
    const stages = (cents) => ({
      tax: stage("tax", () => 1),
      price: stage("price", () => new Money(cents), receipt()),
    });
    const pipeline =
      ({ tax, price }) =>
      () => [tax(), price()];
    const { dir } = await record(pipeline(stages(100)));
    expect(codes(await rederive(dir, stages(999)))).toEqual(["declared", "placeholder"]);
    expect((await replay(dir, pipeline(stages(999)))).summary.result).toBe("NOT-RUN");
  });

  test("is no FAIL for a receipt whose argument lost its private fields", async () => {
    const stages = {
      cents: stage("cents", (money) => money.cents, receipt()),
      currency: stage("currency", (money) => money.currency, receipt()),
    };
    const { dir } = await record(() => [stages.cents(new Money(5)), stages.currency(new Money(5))]);
    expect(codes(await rederive(dir, stages))).toEqual(["placeholder", "PASS"]);
  });
});

test("a class name that a minifier changed is no difference, to diff or to rederive", async () => {
  const named = (name) =>
    new (Object.defineProperty(
      class {
        page = 1;
      },
      "name",
      { value: name },
    ))();
  const names = ["e", "Xt", "aBc", "", "Document$1", "Document2", "_Document", "Dog", "Receipt"];
  expect(await verdicts(names.map((name) => [named("Document"), named(name)]))).toEqual([
    ...new Array(7).fill("same"),
    "different",
    "different",
  ]);
  const load = (name) => stage("load", () => named(name), receipt({ splitter: named(name) }));
  const { dir } = await record(() => load("Document")());
  expect(codes(await rederive(dir, { load: load("e") }))).toEqual(["PASS"]);
  expect(codes(await rederive(dir, { load: load("Receipt") }))).toEqual(["pin-changed"]);
});

test("graphs are compared by what they hold, not by how it is shared", async () => {
  const clique = (last) => {
    const people = Array.from({ length: 30 }, (_, id) => ({ name: id === 29 ? last : `p${id}` }));
    for (const person of people) person.friends = people.filter((other) => other !== person);
    return people;
  };
  const [x, y] = [{ n: 1 }, { n: 2 }];
  const ring = (fields) => Object.assign(fields, { self: fields });
  const pairs = [
    [clique("Ada"), clique("Ada")],
    [clique("Ada"), clique("Eve")],
    [ring({ a: x, b: y, c: x }), ring({ b: y, a: x, c: y })],
    [ring({ a: x, b: x }), ring({ a: x, b: { ...x } })],
    [ring({ meta: x, other: x }), ring({ meta: y, other: y })],
  ];
  expect(await verdicts(pairs, { ignore: ["meta.n"] })).toEqual([
    "same",
    "different",
    "different",
    "same",
    "different",
  ]);
});

test("diff names the tool", async () => {
  const call = (n) => stage("tool", () => n, { instrument: { id: "refund", version: "1" } });
  expect((await diff((await record(call(1))).dir, (await record(call(2))).dir)).stages).toMatchObject([
    { node: "tool", instrument: "refund" },
  ]);
});

describe("a run in the first version of the encoding", () => {
  test("has the digests of today's, and compares the same", async () => {
    const old = join(root, "vectors/0.1.0/store/shapes");
    const recorded = await (await openRun(old)).stages[0].result();
    const { dir } = await record(() => void stage("values", () => recorded)());
    const digest = (run) => JSON.parse(readFileSync(join(run, "receipts/01-values.json"), "utf8")).outputs[0].digest;
    expect(digest(dir)).toBe(digest(old));
    expect((await diff(old, dir)).stages[0]).toMatchObject({ verdict: "same", causes: [] });
  });

  test("is not said to differ in what it left out", () => {
    const [before, after] = [[], { $array: [], $more: [["count", "1"]] }].map((json) => decodeData(json));
    expect(compareValues("rows", before, after).changes).not.toEqual([]);
    expect(compareValues("rows", before, after, { acrossVersions: true })).toMatchObject({
      changes: [],
      doubts: [{ reason: "rows.count is not recorded in one of the runs" }],
    });
  });
});
