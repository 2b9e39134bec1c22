// What the application must not notice.
// biome-ignore-all lint/suspicious/noThenProperty: thenables are the subject
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { current, run, stage } from "../../src/entry/record.js";
import { exec, root, tempDir } from "../support/project.js";
import { allBytes, canary, record } from "./support.js";

const passOn = stage("s", (value) => value);
const returning = (value): any => stage("s", () => value)();

describe("a stream that is not the stage's own", () => {
  it.each([
    ["in a result", (logger) => ({ logger })],
    ["as the result", (logger) => logger],
  ])("is left alone: a logger %s", async (_, wrap) => {
    const logger = new PassThrough({ objectMode: true }).resume();
    const keys = Reflect.ownKeys(logger);
    const recorded = await record(
      async () => {
        returning(wrap(logger));
        expect(Reflect.ownKeys(logger)).toEqual(keys);
        logger.write("another request's line");
        await sleep(1);
      },
      { stages: ["s"] },
    );
    expect([recorded.thrown, recorded.closed.complete]).toEqual([undefined, true]);
    expect(allBytes(recorded.dir)).not.toContain("another request");
  });

  it("is left alone: one that came in with the arguments, and a query", async () => {
    const query = { then() {}, async *[Symbol.asyncIterator]() {} };
    const recorded = await record(() => [passOn({ request: Readable.from(["a"]) }), returning({ query })], {
      stages: ["s"],
    });
    expect(recorded.closed.complete).toBe(true);
  });

  it("does not deepen with each call that returns it", async () => {
    const shared = new PassThrough();
    const keys = Reflect.ownKeys(shared);
    const recorded = await record(() => {
      for (let call = 0; call < 40; call++) returning(shared);
      return text(shared.end("whole"));
    });
    expect([recorded.value, String(await recorded.read("s#32", "items"))]).toEqual(["whole", "whole"]);
    expect(recorded.record("s#33").stagewire.not_recorded).toMatchObject([{ name: "items" }]);
    expect(Reflect.ownKeys(shared).filter((key) => typeof key === "string")).toEqual(
      keys.filter((key) => typeof key === "string"),
    );
  });
});

it("leaves an heir of a watched object, and the application's own patch, as they are", async () => {
  const mine = () => {};
  const recorded = await record(async () => {
    const stream = returning(Readable.from(["a"]));
    Object.create(stream).emit("data", "the heir's");
    stream.unshift = mine;
    await text(stream);
    return [stream.unshift, Object.hasOwn(stream, "emit")];
  });
  expect([recorded.value, await recorded.read("s", "items")]).toEqual([[mine, false], ["a"]]);
});

describe("a thenable", () => {
  class Query {
    model = class User {};
    exec = async () => ["row"];
    then(onValue, onError) {
      return this.exec().then(onValue, onError);
    }
  }

  it.each([
    ["await", (query) => query],
    ["exec", (query) => query.exec()],
    ["an enclosing stage", (query) => query],
  ])("is the very object, recorded through %s, and as it was afterwards", async (how, use) => {
    const query = new Query();
    const before = Object.getOwnPropertyDescriptors(query);
    const recorded = await record(() => {
      const given = how === "an enclosing stage" ? stage("outer", () => returning(query))() : returning(query);
      expect([given === query, given.model.name, Object.keys(given)]).toEqual([true, "User", ["model", "exec"]]);
      return use(given);
    });
    for (const node of recorded.nodes) expect(await recorded.read(node)).toEqual(["row"]);
    expect([recorded.value, Object.getOwnPropertyDescriptors(query)]).toEqual([["row"], before]);
  });

  it("that nobody awaits neither runs nor holds the run open, and is a placeholder", async () => {
    const query = { then: vi.fn() };
    const recorded = await record(() => void returning(query), { stages: ["s"] });
    expect([recorded.closed.complete, recorded.entry("s", "result").placeholders]).toEqual([false, "1"]);
    expect(query.then).not.toHaveBeenCalled();
  });

  it("that is frozen works, and is declared", async () => {
    const recorded = await record(() => returning(Object.freeze(new Query())), { stages: ["s"] });
    expect([recorded.value, recorded.closed.complete]).toEqual([["row"], false]);
  });
});

it("leaves a rejection handled that the function had handled", async () => {
  const program = `import { run, stage } from "stagewire";
    const send = stage("s", () => {
      const sending = Promise.reject(new Error("no"));
      sending.catch(() => console.log("handled"));
      return sending;
    });
    await run({ dir: process.argv[1] }, () => void send())`;
  const ended = await exec(process.execPath, ["--input-type=module", "-e", program, tempDir()], { cwd: root });
  expect(ended).toMatchObject({ code: 0, stdout: "handled\n" });
});

it("shows nothing of a run in a printed promise", async () => {
  const [key, argument] = [canary(), "a private argument"];
  const print = () => inspect(sleep(1), { depth: null, showHidden: true, customInspect: false });
  const recorded = await record(() => print() + stage("s", (_) => ({ printed: print() }))(argument).printed, {
    secrets: [key],
  });
  expect(recorded.value).toContain("Promise");
  for (const hidden of [key, argument, recorded.dir]) expect(recorded.value).not.toContain(hidden);
});

it("closes under fake timers, and adds none to them", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { value: release, closed } = await run(
    { dir: tempDir(), stages: ["s"] },
    stage("s", () => current().hold()),
  );
  expect(vi.getTimerCount()).toBe(0);
  release();
  expect((await closed).complete).toBe(true);
});
