import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createOpenAI } from "@ai-sdk/openai";
import { Annotation, Command, interrupt, isGraphInterrupt, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { streamText } from "ai";
import DataLoader from "dataloader";
import PQueue from "p-queue";
import { describe, expect, it } from "vitest";
import { listRuns } from "../../../src/entry/audit.js";
import { bind, current, stage } from "../../../src/entry/record.js";
import { allBytes, record, warnings } from "../../record/support.js";
import { chunk, chunkedHead, rawServer } from "../../support/raw-server.js";

describe("streamText() under hold()", () => {
  const event = (data) => chunk(`data: ${JSON.stringify(data)}\n\n`);
  const head = chunkedHead("content-type: text/event-stream");
  const word = event({ choices: [{ index: 0, delta: { content: "hi" } }] });

  const generate = stage("generate", (baseURL) => {
    const release = current().hold();
    return streamText({
      model: createOpenAI({ apiKey: "none", baseURL }).chat("model"),
      prompt: "Hello",
      maxRetries: 0,
      onFinish: ({ text }) => release(text),
      onError: ({ error }) => release.fail(error),
    });
  });

  it.each([
    ["ends", (to) => to.send(head, word, chunk("")), { class: "ok" }],
    [
      "is refused",
      (to) => to.send("HTTP/1.1 429 No\r\ncontent-length: 2\r\n\r\n{}"),
      { class: "error", status: "429" },
    ],
    [
      "reports an error",
      (to) => to.send(head, word, event({ error: { message: "overloaded" } }), chunk("")),
      { class: "error", body: "overloaded" },
    ],
    [
      "breaks off",
      (to) => [to.send(head, word), sleep(20).then(() => to.socket.destroy())],
      { class: "error", status: "never-ended" },
    ],
  ])("that %s", { timeout: 60_000 }, async (_, answer, outcome) => {
    const { origin } = await rawServer(answer);
    const recorded = await record(async () => {
      try {
        for await (const _ of generate(origin).textStream);
      } catch {}
    });
    expect(recorded.record("generate").outcome).toMatchObject(outcome);
    expect(await listRuns(dirname(recorded.dir))).toMatchObject([{ outcome: outcome.class }]);
  });
});

it("a LangGraph interrupt is a refusal, and the graph resumes", async () => {
  const approve = stage("approve", async (_) => ({ answer: interrupt("Refund?") }), { isRefusal: isGraphInterrupt });
  const graph = new StateGraph(Annotation.Root({ answer: Annotation() }))
    .addNode("approve", approve)
    .addEdge(START, "approve")
    .compile({ checkpointer: new MemorySaver() });
  const thread = { configurable: { thread_id: "1" } };
  const paused = await record(() => graph.invoke({ answer: "" }, thread));
  expect(paused.value.__interrupt__).toMatchObject([{ value: "Refund?" }]);
  expect(paused.record("approve").outcome).toEqual({ class: "refused", reason: expect.stringContaining("Refund?") });
  const resumed = await record(() => graph.invoke(new Command({ resume: "yes" }), thread));
  expect([resumed.value, await resumed.read("approve")]).toEqual([{ answer: "yes" }, { answer: "yes" }]);
});

describe("two users", () => {
  const answer = stage("answer", ({ text }) => sleep(10, text.toUpperCase()));
  const twoUsers = (fn) =>
    Promise.all(
      ["first user", "second user"].map((text) =>
        record(async (question) => sleep(50, await fn(question)), { stages: [answer], input: { text } }),
      ),
    );

  /** Left alone, each runs a job in the context of whoever came first. */
  const sharers = {
    "p-queue"() {
      const queue = new PQueue({ concurrency: 1 });
      return (job) => queue.add(job);
    },
    DataLoader() {
      const loader = new DataLoader<() => unknown, unknown>((jobs) => Promise.all(jobs.map((job) => job())));
      return (job) => loader.load(job);
    },
  };

  it.each(Object.entries(sharers))("of one %s are kept apart by bind", async (_, make) => {
    const submit = make();
    const [first, second] = await twoUsers((question) => submit(bind(() => answer(question))));
    expect([await first.read("answer"), await second.read("answer")]).toEqual(["FIRST USER", "SECOND USER"]);
    expect([first.closed.complete, second.closed.complete, first.nodes]).toEqual([true, true, ["answer"]]);
  });

  it("of one p-queue are kept apart without it", async () => {
    const submit = sharers["p-queue"]();
    const [first, second] = await twoUsers((question) => submit(() => answer(question)));
    expect([await first.read("answer"), await second.read("answer")]).toEqual(["FIRST USER", "SECOND USER"]);
    expect([first.closed.complete, second.closed.complete]).toEqual([true, true]);
  });

  it("of one DataLoader are noticed without it", async () => {
    const [submit, warned] = [sharers.DataLoader(), warnings()];
    const [first, second] = await twoUsers((question) => submit(() => answer(question)));
    expect([second.value, first.closed.complete, second.closed.complete]).toEqual(["SECOND USER", false, false]);
    expect(allBytes(first.dir)).not.toMatch(/second user/i);
    expect(await warned()).toMatchObject([{ code: "wrong-run" }]);
  });
});
