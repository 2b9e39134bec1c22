// Runs a scenario bare and wrapped, and compares all that its application saw.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { stageModel, stageTools } from "../../../src/entry/agent.js";
import { openRun } from "../../../src/entry/read.js";
import { run } from "../../../src/entry/record.js";
import { tempDir } from "../../support/project.js";

export interface Scene {
  tools: <Tools>(tools: Tools) => Tools;
  model: <Model>(model: Model) => Model;
  /** Notes something that the application can observe. Gives it back. */
  see: <Value>(value: Value) => Value;
  /** A server that gives these replies in turn. A list is a stream of events. What it is asked counts as seen. */
  serve: (...replies: unknown[]) => Promise<string>;
}

async function observe(scenario: (scene: Scene) => Promise<unknown>, wrappers: Pick<Scene, "tools" | "model">) {
  const seen: unknown[] = [];
  const see = (value) => {
    seen.push(value);
    return value;
  };
  async function serve(...replies: unknown[]) {
    const server = createServer(async (request, response) => {
      see([request.url, await json(request)]);
      const reply = replies.shift();
      response.setHeader("content-type", Array.isArray(reply) ? "text/event-stream" : "application/json");
      response.end(
        Array.isArray(reply)
          ? reply.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")
          : JSON.stringify(reply),
      );
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    return `http://127.0.0.1:${(server.address() as any).port}`;
  }
  return { result: await scenario({ ...wrappers, see, serve }), seen };
}

/** Gives the scenario's result and its run. `calls` has each tool's name and outcome, in the order of their records. */
export async function compare(scenario: (scene: Scene) => Promise<unknown>) {
  const bare = await observe(scenario, { tools: (tools) => tools, model: (model) => model });
  const wrapped = () => observe(scenario, { tools: stageTools, model: stageModel });
  expect(await wrapped(), "outside a run").toEqual(bare);
  const store = tempDir();
  const { value, dir, closed } = await run({ dir: store }, wrapped);
  expect(value, "in a run").toEqual(bare);
  await closed;
  const { stages } = await openRun(dir);
  const tools = stages.filter(({ name }) => name === "tool");
  return { ...bare, store, stages, calls: tools.map(({ instrument, outcome }) => `${instrument.id} ${outcome}`) };
}
