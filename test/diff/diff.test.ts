import { readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { current, Refusal, stage } from "../../src/entry/record.js";
import { diff } from "../../src/entry/replay.js";
import { isCutShort } from "../../src/format/index.js";
import { receipt, record, serve } from "../replay/support.js";
import { stagewire, tempDir } from "../support/project.js";

/** Records `pipeline` with each of two inputs, which the runs themselves do not record, and compares them. */
async function compare(pipeline, a, b, options?) {
  const runs = [await record(() => pipeline(a)), await record(() => pipeline(b))];
  return diff(runs[0].dir, runs[1].dir, options);
}

const verdicts = ({ stages }) => stages.map(({ node, verdict }) => `${node} ${verdict}`);
const returning = (value) => stage("s", () => value)();

test("equal outputs from different inputs are the same, and the inputs are shown", async () => {
  const count = stage("count", (text) => text.length);
  expect(await compare(count, "one", "two")).toMatchObject({
    summary: { result: "PASS" },
    otherInput: { node: "count", changes: [{ before: '"one"', after: '"two"' }] },
  });
  expect((await compare(count, "one", "one")).otherInput).toBeUndefined();
  const ask = (question) => record(() => count("fixed"), { input: { question } });
  const [a, b] = [await ask("one"), await ask("two")];
  expect(await stagewire("diff", a.dir, b.dir)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/had different inputs:\n.*question "one" → "two"\n\nSAME: .*, from different inputs/),
  });
  expect((await diff(a.dir, b.dir, { ignore: ["question"] })).otherInput).toBeUndefined();
});

test("a partial stream is compared only if its code, or an old record's reason, says that it lost nothing", async () => {
  const words = stage("words", function* () {
    yield* ["a", "b"];
  });
  function first() {
    for (const _ of words()) break;
  }
  const [a, b] = [await record(first), await record(first)];
  expect(JSON.parse(readFileSync(`${a.dir}/receipts/01-words.json`, "utf8")).outputs.at(-1)).toMatchObject({
    partial_code: "reader-stopped",
  });
  expect(verdicts(await diff(a.dir, b.dir))).toEqual(["words same"]);
  const entries = [
    { partial: "in other words", partial_code: "reader-stopped" },
    { partial: "the application stopped reading" },
    { partial: "the application stopped reading", partial_code: "of-a-later-release" },
    { partial: "more was due when the run closed" },
  ];
  expect(entries.map(isCutShort)).toEqual([false, false, true, true]);
});

describe("where runs part", () => {
  test("a setting, what follows from it, and where they meet again", async () => {
    const report = await compare(
      (topK) => {
        const words = stage("load", () => ["a", "b", "c", "d", "e"])();
        const top = stage("top", (all) => all.slice(0, topK), receipt({ topK }))(words);
        const loud = stage("loud", (some) => some.map((word) => word.toUpperCase()))(top);
        stage("wrap", (one) => [one])(stage("first", (some) => ({ word: some[0] }))(loud));
        stage("aside", (all) => all.length)(words);
      },
      5,
      3,
    );
    expect(verdicts(report)).toEqual([
      "load same",
      "top first-difference",
      "loud downstream",
      "first reconverged",
      "wrap reconverged",
      "aside same",
    ]);
    expect(report.stages[1].causes).toEqual([{ kind: "setting", path: "topK", before: "5", after: "3" }]);
    expect(report.stages[2].after).toEqual(["top"]);
    expect(report).toMatchObject({ first: "top", summary: { same: 4, differing: 2, result: "FAIL" } });
  });

  test("two branches that each change are two first differences", async () => {
    const report = await compare(
      (n) => {
        const root = stage("root", () => ["r"])();
        stage("join", (x, y) => [x, y])(stage("left", () => [n])(root), stage("right", () => [-n])(root));
      },
      1,
      2,
    );
    expect(verdicts(report)).toEqual([
      "root same",
      "left first-difference",
      "right first-difference",
      "join downstream",
    ]);
    expect(report.stages[3].after).toEqual(["left", "right"]);
  });

  test("a value that left no edge is still followed, and an inner call comes before its caller", async () => {
    const inner = (n) => stage("inner", () => n)();
    const report = await compare(
      (n) => stage("next", (text) => text)(`${stage("outer", () => inner(n) + 1)()}!`),
      1,
      2,
    );
    expect(verdicts(report)).toEqual(["inner first-difference", "outer downstream", "next downstream"]);
  });

  test("neither finishing order nor the numbering of repeats matters", async () => {
    const pipeline = async (order) => {
      const work = stage("work", async (name) => sleep(order.indexOf(name) * 10, `${name}!`));
      const other = stage("other", () => sleep(order[0] === "a" ? 40 : 0, "done"));
      await Promise.all([other(), ...order.toReversed().map((name) => work(name))]);
    };
    const report = await compare(pipeline, ["a", "b", "c"], ["c", "a", "b"]);
    expect(report.summary).toMatchObject({ same: 4, result: "PASS" });
    expect(report.stages[1]).toMatchObject({ node: "work", nodeInB: "work#3" });
  });

  test("among repeats, the edited one differs and the new one is added", async () => {
    const read = stage("read", (_, text) => text);
    const report = await compare(
      (files) => Object.entries(files).map(([name, text]) => read(name, text)),
      { b: "two", c: "three" },
      { a: "one", b: "too", c: "three" },
    );
    expect(verdicts(report)).toEqual([
      "read added",
      "read first-difference",
      "read#2 same",
      "stagewire.close downstream",
    ]);
    expect(report.stages[1].changes).toEqual([{ path: "result", before: '"two"', after: '"too"' }]);
  });

  test("a changed outcome, and the stage that then never ran", async () => {
    const check = (ok) =>
      stage("check", () => {
        if (!ok) throw new Refusal("not allowed");
      })();
    const report = await compare((ok) => stage("after", () => 1)(check(ok)), true, false);
    expect(verdicts(report)).toEqual(["check first-difference", "after missing"]);
    expect(report.stages[0].changes).toEqual([{ path: "outcome", before: '"ok"', after: '"refused: not allowed"' }]);
  });

  test.each([
    ["withheld", (n) => stage("s", () => n, { output: { withhold: true } })()],
    ["a placeholder", (n) => returning(() => n)],
  ])("an output that is %s is never called the same", async (kind, pipeline) => {
    const report = await compare(pipeline, 1, 2);
    expect(report.stages).toMatchObject([{ verdict: "could-not-check", unchecked: [`output result is ${kind}`] }]);
    expect(report.summary.result).toBe("NOT-RUN");
  });
});

describe("why", () => {
  test.each([
    [
      "input",
      (n) => stage("s", (q) => q, { inputs: [{ name: "question" }] })(`q${n}`),
      { path: "question", after: '"q2"' },
    ],
    [
      "instrument",
      (n) => stage("s", () => n, receipt({}, `${n}.0`))(),
      { path: "tool version", before: "1.0", after: "2.0" },
    ],
    ["constant", (n) => stage("s", () => [n, current().assert({}, { batch: n })])(), { path: "batch", after: '"2"' }],
  ])("%s", async (kind, pipeline, cause) => {
    expect((await compare(pipeline, 1, 2)).stages[0].causes).toMatchObject([{ kind, ...cause }]);
  });

  test("never the digest of a function's source", async () => {
    const report = await compare(
      (fn) => stage("s", fn)(),
      () => 1,
      () => 2,
    );
    expect(report.stages).toMatchObject([{ verdict: "first-difference", causes: [] }]);
  });

  async function vendor(a, b) {
    let model = "";
    const server = await serve((_, response, body, count) => {
      const choices = [{ message: { content: `${model} ${body.length}` } }];
      response.setHeader("content-type", "application/json");
      response.end(
        JSON.stringify({ id: `chatcmpl-${count}`, object: "chat.completion", created: count, model, choices }),
      );
    });
    const openai = new OpenAI({ baseURL: server.url, apiKey: "k" });
    const pipeline = async ({ answerAs = "m-1", content = "hi", temperature = 0 }) => {
      model = answerAs;
      const ask = () =>
        openai.chat.completions.create({ model: "m", temperature, messages: [{ role: "user", content }] });
      stage("text", (completion) => completion.choices[0].message.content)(await stage("generate", ask)());
    };
    return compare(pipeline, a, b);
  }

  test("not the time and headers of an axios response, but its data", async () => {
    const answer = ([data, duration]) =>
      returning({ data, status: 200, statusText: "OK", headers: { age: duration }, config: {}, request: {}, duration });
    expect(verdicts(await compare(answer, ["a", 1], ["a", 2]))).toEqual(["s same"]);
    expect((await compare(answer, ["a", 1], ["b", 2])).stages[0].changes).toMatchObject([{ path: "result.data" }]);
  });

  test("not a vendor's ids and times, and the report says so", async () => {
    const report = await vendor({}, {});
    expect(verdicts(report)).toEqual(["generate same", "text same"]);
    expect(report.ignored).toEqual(
      ["id", "created"].map((field) => ({ field, by: "OpenAI completion", stages: ["generate", "text"] })),
    );
  });

  test.each([
    [{ answerAs: "m-2" }, { kind: "model", path: "answering model", before: "m-1", after: "m-2" }],
    [{ temperature: 0.5 }, { kind: "setting", path: "temperature", before: "0", after: "0.5" }],
    [{ content: "hello" }, { kind: "request", path: "body.messages[0].content", before: '"hi"', after: '"hello"' }],
  ])("a model call with %j", async (b, cause) => {
    expect((await vendor({}, b)).stages[0].causes).toEqual([cause]);
  });

  test("the edited document, through the runs that two queries cite", async () => {
    const dir = tempDir();
    const ingest = (text) =>
      record(
        () =>
          stage(
            "load",
            (docs) => docs,
          )([
            { name: "a.md", text: "same" },
            { name: "refunds.md", text },
          ]),
        { dir },
      );
    const query = ({ id, head, value }) =>
      record(() => stage("search", () => current().from({ id, head }) ?? value[1].text)(), { dir });
    const ingests = [
      await ingest("Refunds\ntake 5 days"),
      await ingest("Refunds\ntake 9 days"),
      await ingest("Refunds\ntake 5 days"),
    ];
    const [a, b, c] = [await query(ingests[0]), await query(ingests[1]), await query(ingests[2])];

    const report = await diff(a.dir, b.dir);
    expect(report.stages[0].causes).toMatchObject([{ kind: "cited-run", before: ingests[0].id, after: ingests[1].id }]);
    expect(report.cited[0].comparison.stages[0].changes).toEqual([
      { path: "result[refunds.md].text:2", before: '"take 5 days"', after: '"take 9 days"' },
    ]);
    expect(await diff(a.dir, c.dir)).toMatchObject({ stages: [{ causes: [] }], summary: { result: "PASS" } });
    rmSync(ingests[1].dir, { recursive: true });
    expect((await diff(a.dir, b.dir)).cited).toMatchObject([
      { reason: expect.stringContaining("is not in the folder") },
    ]);
  });
});

describe("what is ignored", () => {
  test.each([
    ["Anthropic", (n) => ({ type: "message", id: `msg_${n}`, content: [{ type: "tool_use", id: `toolu_${n}` }] })],
    [
      "OpenAI's Responses",
      (n) => ({ object: "response", id: n, created_at: n, output: [{ type: "message", id: `msg_${n}` }] }),
    ],
    [
      "Gemini",
      (n) => ({ candidates: [], modelVersion: "g", responseId: n, sdkHttpResponse: { headers: { date: n } } }),
    ],
    ["Ollama", (n) => ({ model: "l", done: true, created_at: n, total_duration: n })],
    ["Bedrock", (n) => ({ $metadata: { httpStatusCode: 200, requestId: n }, metrics: { latencyMs: n } })],
    [
      "the AI SDK",
      (n) => [
        { type: "tool-input-start", id: `call_${n}` },
        { type: "tool-call", toolCallId: `call_${n}` },
      ],
    ],
    ["JSON as text", (n) => JSON.stringify({ object: "chat.completion", choices: [], id: n })],
    ["the order of keys", (n) => (n === 1 ? { a: 1, b: 2 } : { b: 2, a: 1 })],
  ])("%s", async (_, make) => {
    const report = await compare((n) => returning(make(n)), 1, 2);
    expect(report.summary.result).toBe("PASS");
    expect(report.ignored).not.toEqual([]);
  });

  test.each([(n) => ({ id: n }), (n) => ({ created: n, object: "order" }), (n) => ({ type: "message", id: `m${n}` })])(
    "never the application's own ids and times: %s",
    async (make) => {
      expect(await compare((n) => returning(make(n)), 1, 2)).toMatchObject({
        summary: { result: "FAIL" },
        ignored: [],
      });
    },
  );

  test.each([
    ["took", "PASS"],
    ["meta.took", "PASS"],
    ["result.hits[0].meta.took", "PASS"],
    ["s:meta", "PASS"],
    ["other:took", "FAIL"],
    ["hits.took", "FAIL"],
  ])("--ignore %s gives %s", async (field, result) => {
    const report = await compare((took) => returning({ hits: [{ meta: { took } }] }), 1, 2, { ignore: [field] });
    expect(report.summary.result).toBe(result);
    expect(report.ignored).toEqual([{ field, by: "--ignore", stages: result === "PASS" ? ["s"] : [] }]);
  });

  test("a field without a name is refused", async () => {
    await expect(diff("a", "b", { ignore: ["meta..took"] })).rejects.toMatchObject({ code: "bad-ignore" });
  });
});

test("two errors that differ only in their cause are not the same", async () => {
  const charge = stage("charge", (cause) => Promise.reject(new Error("declined", { cause })));
  const pay = (cause) => charge(cause).catch(() => {});
  expect((await compare(pay, "fraud", "no funds")).stages[0].changes).toMatchObject([{ path: "outcome.cause" }]);
  expect((await compare(pay, "fraud", "fraud")).summary.result).toBe("PASS");
});
