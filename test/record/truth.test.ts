// A record says no more than was seen: of failures, of stage calls that never ended, and of whose call it was.
import { execFile } from "node:child_process";
import { EventEmitter } from "node:events";
import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { listRuns } from "../../src/entry/audit.js";
import { openRun } from "../../src/entry/read.js";
import { bind, current, RecordError, Refusal, run, stage } from "../../src/entry/record.js";
import { outcomeOf } from "../../src/format/outcome.js";
import { tempDir } from "../support/project.js";
import { allBytes, inspect, record, warnings } from "./support.js";

const never = () => new Promise(() => {});
const held = (use: (release) => unknown) => stage("s", () => void use(current().hold()));

describe("release.fail", () => {
  it.each([
    ["later", (release) => sleep(1).then(() => release.fail(new Error("no")))],
    ["at once", (release) => release.fail(new Error("no"))],
    ["before a release", (release) => sleep(1).then(() => [release.fail(new Error("no")), release("fine")])],
    ["as a callback", (release) => Promise.reject(new Error("no")).catch(release.fail)],
  ])("fails the stage %s", async (_, use) => {
    const recorded = await record(held(use));
    expect(recorded.record("s").outcome).toMatchObject({ class: "error", body: "no" });
    expect([recorded.thrown, recorded.manifest.gaps]).toEqual([undefined, undefined]);
  });

  it("takes a refusal, and does nothing outside a stage", async () => {
    const recorded = await record(held((release) => release.fail(new Refusal("not ours"))));
    expect(recorded.record("s").outcome).toEqual({ class: "refused", reason: "not ours" });
    expect(current().hold().fail(new Error("no"))).toBeUndefined();
  });

  it("is a gap if it comes after the record", async () => {
    const job = held((release) => sleep(1).then(() => [release("fine"), release.fail(new Error("no"))]));
    const recorded = await record(job, { stages: [job] });
    expect([recorded.closed.complete, recorded.manifest.gaps?.[0]?.reason]).toEqual([
      false,
      expect.stringContaining("failed after"),
    ]);
  });
});

describe("a stage call that never ended", () => {
  it.each([
    ["held", held(() => {})],
    ["pending", stage("s", never)],
    ["an unread stream", stage("s", function* () {})],
  ])("is not ok to any reader: %s", async (_, job) => {
    const { dir, nodes, record: recordOf } = await record(() => void job(), { closeTimeout: 1 });
    expect(recordOf(nodes[0]).outcome).toMatchObject({ class: "error", status: "never-ended", origin: "s" });
    expect(await listRuns(dirname(dir))).toMatchObject([{ outcome: "error" }]);
    expect((await openRun(dir)).stages.filter(({ outcome }) => outcome === "ok")).toEqual([]);
    // As release 0.1.0 stored it.
    expect(outcomeOf({ ...recordOf(nodes[0]), outcome: { class: "ok" } }).class).toBe("error");
  });

  it.each([
    ["never-ended", "any words at all", "error"],
    ["capture-failed", "a hook failed while it was still open", "ok"],
    ["from-a-later-release", "it stopped while it was still open", "ok"],
    [undefined, "the run ended while it was still open", "error"],
    [undefined, "the run ended while it had not returned", "error"],
    [undefined, "it was still open when the process ended", "error"],
    [undefined, "a hook failed", "ok"],
  ])("is known by its gap's code, or by the reason in an older record: %s, %s", (code, reason, outcome) => {
    const emission = { gaps: [{ index: "1", stage: "s", node: "s", code, reason }] };
    const stored: any = { stage: { name: "s" }, outcome: { class: "ok" }, emission, stagewire: {} };
    expect(outcomeOf(stored).class).toBe(outcome);
  });

  it("is not ok even if the words of its gap are withheld", async () => {
    const job = stage("s", (_) => void current().hold(), { inputs: [{ withhold: true }] });
    const recorded = await record(() => job("while it was still open"), { closeTimeout: 1 });
    expect(recorded.record("s").outcome.status).toBe("never-ended");
  });

  it("keeps its unclosed run from being listed as ok", async () => {
    const dir = tempDir();
    const { value: release, closed } = await run(
      { dir },
      () => stage("first", () => 1)() && stage("s", () => current().hold())(),
    );
    expect(await listRuns(dir, { outcome: "ok" })).toEqual([]);
    release();
    await closed;
  });
});

describe("isRefusal", () => {
  class Pause extends Error {}
  const isRefusal = (thrown) => thrown instanceof Pause;
  const throwing = (error, options?) => stage("s", () => Promise.reject(error), options);

  it("of a stage also holds for the stages that the throw passes through", async () => {
    const recorded = await record(stage("outer", throwing(new Pause("ask first"), { isRefusal })));
    expect(recorded.nodes.map((node) => recorded.record(node).outcome)).toEqual(
      Array(2).fill({ class: "refused", reason: "ask first" }),
    );
  });

  it("of a run holds for its stages and its function, and for no other error", async () => {
    const recorded = await record(
      async () => {
        await Promise.allSettled([throwing(new Pause("a"))(), throwing(new Error("b"))()]);
        throw new Pause("c");
      },
      { isRefusal },
    );
    expect(recorded.nodes.map((node) => recorded.record(node).outcome.class)).toEqual(["refused", "error", "refused"]);
  });

  it("that throws itself leaves the error an error", async () => {
    const recorded = await record(throwing(null, { isRefusal: (thrown) => thrown.name === "Pause" }));
    expect([recorded.thrown, recorded.record("s").outcome.class]).toEqual([null, "error"]);
    expect(() => stage("s", never, { isRefusal: true as any })).toThrow(/isRefusal must be a function/);
  });
});

describe("whose call it is", () => {
  const answer = stage("answer", ({ text }) => text.toUpperCase());

  /** The first user's run emits the event on which the second user's work waits. */
  function twoUsers(wrap) {
    const emitter = new EventEmitter();
    const ask = (text, fn) => record(fn, { stages: [answer], input: { text } });
    const second = ask("second user", (question) => {
      answer({ text: "greeting" });
      return new Promise((resolve) =>
        emitter.once(
          "go",
          wrap(() => resolve(answer(question))),
        ),
      );
    });
    return Promise.all([ask("first user", (question) => [answer(question), emitter.emit("go")]), second]);
  }

  it("is kept by bind", async () => {
    const [first, second] = await twoUsers(bind);
    expect([first.closed.complete, second.closed.complete, first.nodes]).toEqual([
      true,
      true,
      ["answer", "stagewire.close"],
    ]);
    expect(await second.read("answer#2")).toBe("SECOND USER");
  });

  it("is noticed without bind: the data is kept out, and both runs say so", async () => {
    const warned = warnings();
    const [first, second] = await twoUsers((fn) => fn);
    expect([second.value, first.closed.complete, second.closed.complete]).toEqual(["SECOND USER", false, false]);
    expect(allBytes(first.dir)).not.toMatch(/second user/i);
    expect(first.manifest.gaps?.[0]?.reason).toMatch(/"answer".*another run's input/);
    expect(second.manifest.gaps?.[0]?.reason).toMatch(/"answer".*another run's context/);
    expect(await warned()).toMatchObject([{ code: "wrong-run" }]);
  });

  it("is noticed when the context is that of a closed run", async () => {
    warnings();
    const { value: stale } = await record(() => bind((job) => job()));
    const recorded = await record((question) => [answer({ text: "a" }), stale(() => answer(question))], {
      stages: [answer],
      input: { text: "b" },
    });
    expect(recorded.closed.complete).toBe(false);
  });

  it("is not in doubt for a shared input, a shared result, a run inside a run or a closed run's input", async () => {
    const [shared, cached, old] = [{ text: "shared" }, { text: "cached" }, { text: "old" }];
    const options = (input?) => ({ stages: [answer], optional: ["cache"], input });
    await record(answer, options(old));
    const slowly = (input) => sleep(30).then(() => answer(input));
    const runs = await Promise.all([
      record(slowly, options(shared)),
      record(slowly, options(cached)),
      record((input) => [answer(input), answer(old), answer(stage("cache", () => cached)())], options(shared)),
      record(
        async (input) => answer(input) && (await record(() => answer(input), options())).manifest.gaps,
        options({ text: "outer" }),
      ),
    ]);
    expect([...runs.map(({ manifest }) => manifest.gaps), runs[3].value]).toEqual(Array(5).fill(undefined));
  });

  it("bind keeps the stage, `this` and the arguments, and outside a run ties to no run", async () => {
    const outside = bind(answer);
    const recorded = await record(async () => {
      const holder = {
        go: stage("outer", () =>
          bind(function go(this: unknown, a) {
            return [this, answer(a)];
          }),
        )(),
      };
      outside({ text: "unrecorded" });
      expect([holder.go.name, holder.go.length, holder.go({ text: "a" })]).toEqual(["go", 1, [holder, "A"]]);
    });
    expect([recorded.thrown, recorded.nodes]).toEqual([undefined, ["outer", "answer"]]);
    expect(recorded.record("answer").stagewire.parent).toBe("outer");
    expect(() => bind(1 as any)).toThrow(/bind\(\) must be a function/);
  });
});

describe("promisify", () => {
  it("goes through the stage, and gives what the function's own version gives", async () => {
    const exec = stage("exec", execFile);
    const recorded = await record(
      async () => {
        const running = promisify(exec)(process.execPath, ["-p", "1"]);
        return [running.child.pid! > 0, await running];
      },
      { stages: [exec] },
    );
    expect(recorded.value).toEqual([true, { stdout: "1\n", stderr: "" }]);
    expect(await recorded.read("exec")).toEqual(recorded.value[1]);
    expect(recorded.record("exec").coverage.boundaries).toMatchObject([{ kind: "process" }]);
  });

  it("records what a callback is given, an error too", async () => {
    const half = promisify(stage("half", (n, done) => void setImmediate(done, n % 2 && new Error("odd"), n / 2)));
    const recorded = await record(() => Promise.allSettled([half(4), half(3)]));
    expect([await recorded.read("half"), recorded.record("half#2").outcome.body]).toEqual([2, "odd"]);
  });
});

describe("a generator as the run's function", () => {
  const shout = stage("shout", (word) => word.toUpperCase());
  const start = (fn, options = {}) => run({ dir: tempDir(), stages: [shout], ...options }, fn) as Promise<any>;
  function* words() {
    yield shout("a");
    yield shout("b");
  }

  it.each([
    ["sync", words],
    [
      "async",
      async function* () {
        yield* words();
      },
    ],
  ])("is recorded as it is pulled: %s", async (_, fn) => {
    const { value, closed, dir } = await start(fn);
    const seen: unknown[] = [];
    for await (const word of value) seen.push(await sleep(2, word));
    expect([seen, (await closed).complete, (await inspect(dir)).nodes.slice(0, -1)]).toEqual([
      ["A", "B"],
      true,
      ["shout", "shout#2"],
    ]);
  });

  it("closes the run when it is left, when it throws, and with a gap when it is dropped", async () => {
    const left = await start(words);
    for (const _ of left.value) break;
    const failed = await start(function* () {
      yield shout("a");
      throw new Error("torn");
    });
    expect(() => [...failed.value]).toThrow("torn");
    const dropped = await start(words, { closeTimeout: 1 });
    const last = async ({ closed, dir }) =>
      (await closed) && inspect(dir).then((all) => all.record(all.nodes.at(-1)!).outcome);
    expect(await Promise.all([left, failed, dropped].map(last))).toMatchObject([
      { class: "ok" },
      { body: "torn" },
      { status: "never-ended" },
    ]);
  });
});

it("keeps a citation by id alone, which verify cannot check", async () => {
  const rate = stage("s", (source) => current().from(source));
  const recorded = await record(() => [rate({ id: "rated" }), rate({ id: "row-7", name: "no run" })]);
  expect(["s", "s#2"].map((node) => recorded.record(node).stagewire.cites_by_id)).toEqual([["rated"], undefined]);
  expect(recorded.report.rows).toContainEqual(
    expect.objectContaining({ result: "NOT-RUN", code: "citation-without-head" }),
  );
});

it.each([
  [{ dir: "s3://evidence/prod" }, "bad-argument", /pushTo/],
  [{ dir: " S3://evidence" }, "bad-argument", /pushTo/],
  [{ dir: "https://example.org/runs" }, "bad-argument", /folder on this machine/],
  ...["receipts", "MANIFEST.json", "open.jsonl", "ERASED.json", "PACK.json", "a.tar.br"].map((id) => [
    { id },
    "bad-name",
    /store/,
  ]),
  [{ sign: "no-such-key.pem" }, "bad-key", /cannot be read/],
  [{ sign: null }, "bad-key", /private Ed25519 key/],
] as [object, string, RegExp][])("refuses %j before anything is written", async (options, code, message) => {
  const dir = tempDir();
  const error = await run({ dir, ...options }, () => expect.fail("it ran")).catch((thrown) => thrown);
  expect([error instanceof RecordError, error.code, readdirSync(dir)]).toEqual([true, code, []]);
  expect(error.message).toMatch(message);
});
