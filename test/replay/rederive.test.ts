import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { current, Refusal, stage } from "../../src/entry/record.js";
import { rederive } from "../../src/entry/replay.js";
import { tempDir } from "../support/project.js";
import { codes, contents, receipt, record, serve } from "./support.js";

/** Records one call of a receipt, and re-derives it with `later` as the stage's code. */
async function again(fn, args = [], later = fn, options = {}) {
  const { dir } = await record(() => stage("s", fn, receipt())(...args));
  return rederive(dir, { anyName: stage("s", later, receipt()) }, options);
}

test("a pure stage holds, for every kind of value, and the run is left as it was", async () => {
  const echo = stage("echo", (...args) => args, receipt());
  const values = [
    -0,
    undefined,
    "a\r\nb",
    7n,
    new Date(5),
    new Map([[1, new Set("ab")]]),
    Buffer.from("x"),
    { b: 1, a: 2 },
  ];
  const { dir } = await record(() => [echo(...values), echo(new Float32Array([0.1]))]);
  const before = contents(dir);
  const report = await rederive(dir, { stages: [echo] });
  expect(report.rows.map(({ subject, result }) => `${subject} ${result}`)).toEqual(["echo PASS", "echo#2 PASS"]);
  expect(report.summary).toEqual({ pass: 2, fail: 0, not_run: 0, result: "PASS" });
  expect(contents(dir)).toEqual(before);
});

test.each([
  ["Math.random", () => ({ score: Math.random() })],
  ["the clock", () => ({ score: performance.now() })],
])("a receipt that uses %s fails, with the difference", async (_, fn) => {
  const { rows, summary } = await again(fn);
  expect(summary.result).toBe("FAIL");
  expect(rows).toMatchObject([{ code: "output-differs", changes: [{ path: "result.score" }] }]);
});

test.each([
  ["the order of keys", () => ({ a: 1, b: 2 }), () => ({ b: 2, a: 1 })],
  ["a line ending", () => "a\r\nb", () => "a\nb"],
  [
    "a vendor's id",
    () => ({ object: "chat.completion", choices: [], id: "1" }),
    () => ({ object: "chat.completion", choices: [], id: "2" }),
  ],
  ["a named output", () => current().output("x", 1), () => current().output("x", 2)],
  ["an output more", () => {}, () => current().output("x", 2)],
  [
    "a chunk's span",
    () => current().chunks("c", "aa", [{ start: 0, end: 1 }]),
    () => current().chunks("c", "aa", [{ start: 1, end: 2 }]),
  ],
  ["a set's item", () => current().set("s", ["a", "b"]), () => current().set("s", ["a", "c"])],
  [
    "a claim",
    () => current().claims([{ text: "t", result: "couldn't-check", reason: "one" }]),
    () => current().claims([{ text: "t", result: "couldn't-check", reason: "two" }]),
  ],
])("%s counts", async (_, fn, later) => {
  expect(codes(await again(fn))).toEqual(["PASS"]);
  const { rows } = await again(fn, [], later);
  expect(rows).toMatchObject([{ code: "output-differs" }]);
  expect(rows[0].changes).not.toEqual([]);
});

test("a refusal is an outcome like any other", async () => {
  const refuse = (reason) => () => {
    throw new Refusal(reason);
  };
  expect((await again(refuse("no"))).rows).toMatchObject([{ result: "PASS", detail: "the same refusal" }]);
  expect(codes(await again(refuse("no"), [], refuse("never")))).toEqual(["outcome-differs"]);
  expect(codes(await again(refuse("no"), [], () => 1))).toEqual(["outcome-differs"]);
  expect(codes(await again(() => 1, [], refuse("no")))).toEqual(["outcome-differs"]);
});

test("a generator is pulled as far as it was, and one that now goes on for ever fails", async () => {
  const upTo = (end) =>
    stage(
      "count",
      async function* () {
        for (let i = 0; i < end; i++) yield i;
      },
      receipt(),
    );
  const take = (most) => async () => {
    for await (const i of upTo(5)()) if (i + 1 === most) break;
  };
  const [some, all] = [await record(take(3)), await record(take(9))];
  expect(codes(await rederive(some.dir, upTo(Infinity)))).toEqual(["PASS"]);
  expect(codes(await rederive(all.dir, upTo(5)))).toEqual(["PASS"]);
  expect(codes(await rederive(all.dir, upTo(Infinity)))).toEqual(["output-differs"]);
  expect(codes(await rederive(all.dir, upTo(4)))).toEqual(["output-differs"]);
});

test("nested and recursive stages are each checked", async () => {
  const double = stage("double", (n) => n * 2, receipt());
  const sum = stage("sum", (n) => (n === 0 ? 0 : double(n) + sum(n - 1)), receipt());
  const { dir } = await record(() => sum(2));
  expect(codes(await rederive(dir, { group: { double, sum } }))).toEqual(Array(5).fill("PASS"));
});

test("a stage that an exported object holds is called as its method", async () => {
  const scale = stage(
    "scale",
    function (n) {
      return n * this.factor;
    },
    receipt(),
  );
  const scaler = { factor: 3, scale };
  expect(codes(await rederive((await record(() => scaler.scale(2))).dir, { scaler }))).toEqual(["PASS"]);
});

test("what cannot be called again is NOT RUN, with its reason, and is not called", async () => {
  const fn = vi.fn(() => 1);
  const stages = {
    declared: stage("declared", fn),
    hidden: stage("hidden", fn, { ...receipt(), inputs: [{ withhold: true }] }),
    callback: stage("callback", fn, receipt()),
    keyed: stage("keyed", fn, receipt()),
  };
  const { dir } = await record(
    () => {
      stages.declared();
      stages.hidden("a patient");
      stages.callback({ onDone() {} });
      stages.keyed("Bearer s3cr3t-0123456789");
      stage("gone", fn, receipt())();
    },
    { secrets: ["s3cr3t-0123456789"] },
  );
  fn.mockClear();
  const report = await rederive(dir, stages);
  expect(codes(report)).toEqual(["declared", "withheld", "placeholder", "cut", "stage-not-found"]);
  expect(report.summary.result).toBe("NOT-RUN");
  expect(fn).not.toHaveBeenCalled();
});

test("a receipt that could not be tested leaves no verdict, and a declared stage does not", async () => {
  const [kept, declared] = [stage("kept", () => 1, receipt()), stage("declared", () => 2)];
  const split = (size: number) =>
    stage("split", () => size, { rederivable: true, instrument: { id: "split", version: "1", config: { size } } });
  const { dir } = await record(() => [kept(), declared(), split(10)()]);
  const resultWith = async (stages: object) => (await rederive(dir, { kept, ...stages })).summary.result;
  expect(await resultWith({ split: split(10) })).toBe("PASS");
  expect(await resultWith({ split: split(5) })).toBe("NOT-RUN");
  expect(await resultWith({})).toBe("NOT-RUN");
});

test("a changed pin is named, and of two stages with one name the matching one is taken", async () => {
  const top = (topK, version) => stage("top", () => topK, receipt({ topK, rank() {} }, version));
  const { dir } = await record(() => top(5)());
  expect((await rederive(dir, top(3, "2"))).rows).toMatchObject([
    {
      code: "pin-changed",
      changes: [
        { path: "tool version", before: "1", after: "2" },
        { path: "topK", before: "5", after: "3" },
      ],
    },
  ]);
  expect(codes(await rederive(dir, { a: top(3), b: top(5) }))).toEqual(["PASS"]);
});

test("an output that was withheld, or is only a placeholder, proves nothing", async () => {
  const hidden = stage("hidden", () => Math.random(), { ...receipt(), output: { withhold: true } });
  const opaque = stage("opaque", () => () => 1, receipt());
  const { dir } = await record(() => [hidden(), opaque()]);
  expect(codes(await rederive(dir, { hidden, opaque }))).toEqual(["withheld", "placeholder"]);
});

test("where a secret was cut from the output, only the rest can fail", async () => {
  const link = (key, n) => stage("link", () => ({ url: `/a/${key}`, n }), receipt());
  const { dir } = await record(() => link("pin42", 1)(), { secrets: ["pin42"] });
  expect(codes(await rederive(dir, link("another", 1)))).toEqual(["cut"]);
  expect((await rederive(dir, link("another", 2))).rows).toMatchObject([{ changes: [{ path: "result.n" }] }]);
});

test("a file or a named input that has changed or gone is no failure of the stage", async () => {
  const path = join(tempDir(), "notes.txt");
  let index = "one";
  const read = async (file) => {
    const text = readFileSync(file, "utf8");
    current().input("index", index);
    await current().file(file);
    return text + index;
  };
  writeFileSync(path, "first");
  const { dir } = await record(() => stage("s", read, receipt())(path));
  const check = async (fn = read) => (await rederive(dir, stage("s", fn, receipt()))).rows[0];
  expect(await check()).toMatchObject({ result: "PASS" });
  expect(await check(() => JSON.parse("{"))).toMatchObject({ code: "outcome-differs" });
  index = "two";
  expect(await check()).toMatchObject({ code: "input-changed", detail: "its input index has changed" });
  index = "one";
  writeFileSync(path, "second");
  expect(await check()).toMatchObject({ code: "input-changed", changes: [{ before: '"first"', after: '"second"' }] });
  rmSync(path);
  expect(await check()).toMatchObject({ code: "input-changed", detail: expect.stringMatching(/notes.txt is gone/) });
});

test("a class instance needs `revive` for its methods", async () => {
  class Doc {
    constructor(public text: string) {}
    words() {
      return this.text.split(" ");
    }
  }
  const words = (docs) => docs.get("a").words();
  const args = [new Map([["a", new Doc("x y")]])];
  const revive = (name, data) => (name === "Doc" ? new Doc(data.text) : undefined);
  expect(codes(await again(words, args))).toEqual(["class-instance"]);
  expect(codes(await again(words, args, words, { revive }))).toEqual(["PASS"]);
  expect(codes(await again((doc) => doc, [new Doc("x")]))).toEqual(["PASS"]);
  expect(
    codes(
      await again(
        () => 1,
        [{}],
        (plain) => plain.words(),
      ),
    ),
  ).toEqual(["outcome-differs"]);
});

test("the run's `encode` is needed again for the same bytes", async () => {
  class Money {
    #cents = 5;
    toString() {
      return `${this.#cents}c`;
    }
  }
  const encode = (value) => (value instanceof Money ? String(value) : undefined);
  const price = stage("price", () => [new Money()], receipt());
  expect(codes(await rederive((await record(() => price(), { encode })).dir, { price, encode }))).toEqual(["PASS"]);
});

test("a receipt may call its snapshot again, but never a vendor through a declared stage", async () => {
  const server = await serve((_, response, __, count) => response.end(`hit${" ".repeat(count)}`));
  const get = async () => (await (await fetch(server.url)).text()).trim();
  const search = stage("search", get, { ...receipt(), wire: { snapshots: [server.url] } });
  expect(codes(await rederive((await record(() => search())).dir, search))).toEqual(["PASS"]);

  const vendor = stage("vendor", get);
  const outer = stage("outer", () => vendor(), receipt());
  const { dir } = await record(() => outer());
  const before = server.received();
  expect(codes(await rederive(dir, { outer, vendor }))).toEqual(["declared", "declared"]);
  expect(server.received()).toBe(before);
});

test("it works where recording is switched off, and leaves it off", async () => {
  const one = stage("one", () => 1, receipt());
  const { dir } = await record(() => one());
  vi.stubEnv("STAGEWIRE_DISABLE", "1");
  const report = await rederive(dir, one);
  const flag = process.env.STAGEWIRE_DISABLE;
  vi.unstubAllEnvs();
  expect([codes(report), flag]).toEqual([["PASS"], "1"]);
});
