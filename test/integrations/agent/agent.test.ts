// The frameworks themselves are in the suite `service`.
import { expect, test } from "vitest";
import { stageModel, stageTools } from "../../../src/entry/agent.js";
import { stage } from "../../../src/entry/record.js";
import { record } from "../../record/support.js";
import { stagewire } from "../../support/project.js";

test("a function is a tool under its key, or in an array under its name, and sync stays sync", async () => {
  const add = (a: number, b: number) => a + b;
  const [{ sum }, [named]] = [stageTools({ sum: add }), stageTools([add])];
  expect([sum(1, 2), sum.name, sum.length]).toEqual([3, "add", 2]);
  const recorded = await record(() => [sum(1, 2), named!(3, 4)], { optional: ["tool"] });
  expect([recorded.value, recorded.closed.complete]).toEqual([[3, 7], true]);
  expect(recorded.nodes.map((node) => recorded.record(node).instrument.id)).toEqual(["sum", "add", "stagewire.close"]);
  expect((await stagewire("show", recorded.dir)).stdout).toMatch(/^1 +tool \(sum\) .*\n(.*\n)*2 +tool#2 \(add\) /m);
  expect(recorded.record("tool").inputs.map((input) => input.trust_class)).toEqual([
    "model-generated",
    "model-generated",
  ]);
});

test("options change the labels and the pin, but not the name", async () => {
  const options = {
    inputs: [{ withhold: true }],
    output: "operator-authored",
    instrument: { id: "x", version: "2.1" },
  };
  const { look } = stageTools({ look: (email: string) => email.length }, options as any);
  expect((await record(() => look("ada@example.com"))).record("tool")).toMatchObject({
    instrument: { id: "look", kind: "tool", version: "2.1" },
    outputs: [{ trust_class: "operator-authored" }],
    stagewire: { withheld: [{ side: "input", trust_class: "model-generated" }] },
  });
});

test("a tool that runs elsewhere is passed on, and a frozen one is wrapped", async () => {
  const hosted = { type: "provider", id: "web_search" };
  const tools = stageTools({ hosted, frozen: Object.freeze({ execute: () => 1 }) });
  expect(tools.hosted).toBe(hosted);
  expect((await record(() => tools.frozen.execute())).nodes).toEqual(["tool"]);
});

test("a model keeps its private fields, and a reason of `error` fails its record", async () => {
  class Model {
    #id = "local";
    get modelId() {
      return this.#id;
    }
    describe() {
      return this.#id;
    }
    async doGenerate(_options: object) {
      return { text: this.#id, finishReason: "error" };
    }
  }
  const model = stageModel(new Model());
  expect(await stageModel(Object.freeze({ modelId: "frozen", doEmbed: async () => 1 })).doEmbed()).toBe(1);
  expect([model instanceof Model, model.modelId, model.describe()]).toEqual([true, "local", "local"]);
  const recorded = await record(() => model.doGenerate({}));
  expect(recorded.value).toEqual({ text: "local", finishReason: "error" });
  expect(recorded.record("model").outcome).toMatchObject({ class: "error", status: "finish-error" });
});

test("a model with no name is still called", async () => {
  const model = stageModel({ modelId: "", doEmbed: async (_options: object) => ({ embeddings: [] }) });
  expect((await record(() => model.doEmbed({}))).record("model").instrument.id).toBe("unnamed");
});

test.each([
  [() => stageModel("openai/gpt-4.1"), /not its name/],
  [() => stageModel({ invoke() {} }), /any other client in stage\(\)/],
  [() => stageTools(Promise.resolve({})), /await a promise first/],
  [() => stageTools({ inputSchema: {}, execute() {} }), /one tool as \{ name: tool \}/],
  [() => stageTools([() => 1]), /has no name/],
  [() => stageTools({ search: "search" }), /"search" must be a function/],
  [() => stageTools({}, { outputs: "model-generated" } as any), /no option "outputs"/],
  [() => stageTools({}, { rederivable: true } as any), /names no instrument/],
])("what cannot be recorded is refused at once (%#)", (wrap, message) => {
  expect(wrap).toThrow(message);
});

test("a tool that passes on a stage's promise fails if the result reports a failure", async () => {
  const lookUp = stage("look-up", () => Promise.resolve({ isError: true, content: "No such order." }));
  const { track } = stageTools({ track: () => lookUp() });
  expect((await record(track)).record("tool").outcome).toMatchObject({ class: "error", body: "No such order." });
});

test("a tool that is switched off stays as it is", () => {
  expect(stageTools({ refund: undefined, mail: null })).toStrictEqual({ refund: undefined, mail: null });
  expect(stageTools([false])).toEqual([false]);
});
