import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { record } from "../../record/support.js";

const SERVER = `require("node:readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const lines = (...all) => console.log(all.map((one) => JSON.stringify({ jsonrpc: "2.0", ...one })).join("\\n"));
  if (method === "crash") process.exit(1);
  if (method === "ask") lines({ id, method: "sampling/createMessage" }, { id, result: {} });
  else lines({ id, result: { method } });
})`;

async function called(method: string, options = {}) {
  const child = spawn(process.execPath, ["-e", SERVER]);
  onTestFinished(() => void child.kill());
  const call = stage("call", async () => {
    child.stdin.write(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { a: 1 } }));
    child.stdin.write("\n");
    await once(child.stdout.resume(), method === "crash" ? "close" : "data");
  });
  return record(() => call(), { stages: [call], ...options });
}

test("a request to a child is a stage, whatever the client", async () => {
  const run = await called("prompts/get");
  expect(run.closed.complete).toBe(true);
  expect(run.record("stagewire.mcp").instrument.id).toBe("prompts/get");
  expect(await run.read("stagewire.mcp")).toEqual({ method: "prompts/get" });
});

test("a server that dies fails its calls", async () => {
  expect((await called("crash")).record("stagewire.mcp").outcome).toMatchObject({ class: "error", status: "closed" });
});

test.each([
  ["a server's own request", "ask", {}],
  ["a call under drivers: false", "ping", { drivers: false }],
])("%s is a boundary", async (_, method, options) => {
  const run = await called(method, options);
  expect(run.record("call").coverage.boundaries).toMatchObject([{ kind: "process", name: "call" }]);
});
