import { once } from "node:events";
import {
  Agent,
  applyPatchTool,
  computerTool,
  RunState,
  run,
  setTracingDisabled,
  shellTool,
  tool,
  Usage,
} from "@openai/agents";
import { expect, test } from "vitest";
import { z } from "zod";
import { stageTools } from "../../../src/entry/agent.js";
import { compare, type Scene } from "./compare.js";

setTracingDisabled(true);

const DONE = {
  type: "message",
  role: "assistant",
  status: "completed",
  content: [{ type: "output_text", text: "done" }],
};
const calling = (name: string, input: object) => ({
  type: "function_call",
  callId: `call-${name}`,
  name,
  arguments: JSON.stringify(input),
});
const refund = (options: object) =>
  tool({
    name: "refund",
    description: "",
    parameters: z.object({ order: z.string() }),
    execute: async () => "paid",
    ...options,
  } as any);

/** An agent whose model gives `items` in turn. All that the model is told counts as seen. */
function agent({ see }: Scene, name: string, tools: unknown[], ...items: object[]) {
  async function getResponse({ input, tools: offered }) {
    see(JSON.stringify([input, offered.map(({ name, parameters }) => [name, parameters])]));
    return { usage: new Usage(), output: [items.shift() ?? DONE] };
  }
  return new Agent({ name, tools, model: { getResponse } } as any);
}

const callOnce = (make: (scene: Scene) => unknown, item: object = calling("refund", { order: "A-1" })) =>
  compare(async (scene) => (await run(agent(scene, "desk", scene.tools([make(scene)]), item), "Go")).finalOutput);

test("needsApproval and execute get the same parsed arguments, parsed once", async () => {
  const { seen, calls } = await callOnce(({ see }) =>
    refund({
      parameters: z.object({ order: z.string().overwrite((order) => see(order).toLowerCase()) }),
      needsApproval: async (_, input) => !see(["approve", input]),
      execute: async (input) => see(["execute", input])[0],
    }),
  );
  expect(seen.slice(1, -1)).toEqual(["A-1", ["approve", { order: "a-1" }], ["execute", { order: "a-1" }]]);
  expect(calls).toEqual(["refund ok"]);
});

const declined = () => Promise.reject(new Error("declined"));
const errorFunction = () => "Try later";

test.each([
  ["a throw", { execute: declined }, "error"],
  ["a throw behind an errorFunction", { execute: declined, errorFunction }, "error"],
  ["bad input behind an errorFunction", { parameters: z.object({ id: z.number() }), errorFunction }, "error"],
  ["a result that reads as the errorFunction's", { execute: async () => "Try later", errorFunction }, "ok"],
  [
    "a tool that reads its signal",
    { execute: async (_input, _context, details) => String(details.signal?.aborted), errorFunction },
    "ok",
  ],
  [
    "a timeout that the tool ignores",
    { timeoutMs: 5, execute: (_input, _context, { signal }) => once(signal, "abort").then(() => "late") },
    "error",
  ],
])("%s", async (_, options, outcome) => {
  expect((await callOnce(() => refund(options))).calls).toEqual([`refund ${outcome}`]);
});

test("an approval inside an agent that is a tool is saved and resumed", async () => {
  const { result, calls } = await compare(async (scene) => {
    const billing = agent(
      scene,
      "billing",
      scene.tools([refund({ needsApproval: true })]),
      calling("refund", { order: "A-1" }),
    );
    const tools = scene.tools(scene.tools([billing.asTool({ toolName: "billing", toolDescription: "" })]));
    const desk = agent(scene, "desk", tools, calling("billing", { input: "Refund" }));
    const state = await RunState.fromString(desk, (await run(desk, "Refund A-1")).state.toString());
    state.approve(state.getInterruptions()[0]);
    return (await run(desk, state)).finalOutput;
  });
  expect([result, calls]).toEqual(["done", ["billing ok", "refund ok", "billing ok"]]);
});

test("an agent tool cannot lose the options that it was given first", () => {
  const tools = [new Agent({ name: "billing" }).asTool({})];
  stageTools(tools, { output: { withhold: true } });
  expect(() => stageTools(tools)).toThrow(/already has other options/);
});

test("a shell with private fields", async () => {
  class Shell {
    #stdout = "hi";
    async run() {
      return { output: [{ stdout: this.#stdout, stderr: "", outcome: { type: "exit", exitCode: 0 } }] };
    }
  }
  const item = { type: "shell_call", callId: "c1", status: "completed", action: { commands: ["echo hi"] } };
  expect((await callOnce(() => shellTool({ shell: new Shell() as any }), item)).calls).toEqual(["shell ok"]);
});

test.each([
  ["completed", "ok"],
  ["failed", "error"],
])("a patch that %s", async (status, outcome) => {
  const item = {
    type: "apply_patch_call",
    callId: "c1",
    status: "completed",
    operation: { type: "delete_file", path: "a.txt" },
  };
  const make = ({ see }: Scene) =>
    applyPatchTool({ editor: { deleteFile: async (operation) => see(operation) && { status } } as any });
  expect((await callOnce(make, item)).calls).toEqual([`apply_patch ${outcome}`]);
});

test.each([
  ["itself", (computer) => computer],
  ["a function", (computer) => async () => computer],
  ["a provider", (computer) => ({ create: async () => computer })],
])("a computer, given as %s", async (_, give) => {
  const item = {
    type: "computer_call",
    callId: "c1",
    status: "completed",
    action: { type: "click", x: 1, y: 2, button: "left" },
  };
  const make = ({ see }: Scene) => {
    const computer = {
      ...Object.fromEntries(
        ["doubleClick", "scroll", "type", "wait", "move", "keypress", "drag"].map((name) => [name, () => {}]),
      ),
      environment: "browser",
      dimensions: [8, 8],
      click: async (x, y) => void see([x, y]),
      screenshot: async () => "cG5n",
    };
    return computerTool({ name: "computer", computer: give(computer) });
  };
  expect((await callOnce(make, item)).calls).toEqual(["computer ok", "computer ok"]);
});
