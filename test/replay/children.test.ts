import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import workerThreads from "node:worker_threads";
import { expect, onTestFinished, test } from "vitest";
import { stage } from "../../src/entry/record.js";
import { replay } from "../../src/entry/replay.js";
import { tempDir } from "../support/project.js";
import { codes, record } from "./support.js";

const SERVER = `require("node:readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  require("node:fs").appendFileSync(process.argv[1], method + "\\n");
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result: { done: params.arguments?.order } }));
})`;

async function recordedRefunds() {
  const log = join(tempDir(), "log");
  const child = spawn(process.execPath, ["-e", SERVER, log]);
  onTestFinished(() => void child.kill());
  const call = stage("refund", async (args) => {
    const params = { name: "refund", arguments: args };
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`);
    return JSON.parse(await once(child.stdout, "data")).result.done;
  });
  const first = { order: "A7", password: "Zq81vLx0pTe7wYk3" };
  const { dir } = await record(async () => [await call(first), await call({ order: "B2" })], { stages: [call] });
  return { dir, call, first, reached: () => readFileSync(log, "utf8").trim().split("\n") };
}

const mcpRows = ({ rows }) => rows.filter(({ name }) => name === "mcp");

test("a running child's requests are answered from the run, in any order and with another secret", async () => {
  const { dir, call, reached } = await recordedRefunds();
  const other = { order: "A7", password: "another one" };
  const report = await replay(dir, async () => [await call({ order: "B2" }), await call(other)]);
  expect(report.value).toEqual(["B2", "A7"]);
  expect(mcpRows(report)).toMatchObject([{ result: "PASS", detail: "2 MCP calls as in the run" }]);
  expect(reached()).toHaveLength(2);
});

test("a changed call gets the nearest answer and fails, and so do a new call and a missing one", async () => {
  const { dir, call, first, reached } = await recordedRefunds();
  const changed = await replay(dir, async () => [await call({ ...first, order: "A8" }), await call({ order: "B2" })]);
  expect(changed.value).toEqual(["A7", "B2"]);
  expect(mcpRows(changed)[1]).toMatchObject({ code: "request-differs", changes: [{ path: "params.arguments.order" }] });
  expect(JSON.stringify(changed.rows)).not.toContain(first.password);
  expect(codes({ rows: mcpRows(await replay(dir, () => call(first))) })).toEqual(["PASS", "request-not-made"]);
  const extra = await replay(dir, async () => [await call(first), await call({ order: "B2" }), await call(first)]);
  expect(codes({ rows: mcpRows(extra) })).toEqual(["PASS", "request-not-recorded"]);
  expect(reached()).toHaveLength(2);
});

test("a child that the module starts gets only the handshake and lists, and is named", async () => {
  const [log, file] = ["log", "app.mjs"].map((name) => join(tempDir(), name));
  writeFileSync(
    file,
    `import { spawn } from "node:child_process";
    import { once } from "node:events";
    const child = spawn(process.execPath, ["-e", ${JSON.stringify(SERVER)}, ${JSON.stringify(log)}]);
    for (const method of ["initialize", "tools/call", "tools/list"]) {
      child.stdin.write(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: {} }) + "\\n");
      await once(child.stdout, "data");
    }
    let refused;
    try { child.stdin.write("refund A7\\n"); } catch (error) { refused = error.code; }
    child.kill();
    export default () => refused;`,
  );
  const step = stage("step", () => 1);
  const report = await replay((await record(() => step(), { stages: [step] })).dir, file);
  expect(report.value).toBe("refused");
  expect(codes(report)).toContain("child-started");
  expect(readFileSync(log, "utf8")).toBe("initialize\ntools/list\n");
});

const ACT = (log) => `require("node:fs").writeFileSync(${JSON.stringify(log)}, "acted")`;

/** A child that acts on any input, and ends when its stdin does. */
function listener(log) {
  const script = `const act = () => ${ACT(log)}; process.on("message", act).stdin.on("data", act).on("end", process.exit)`;
  return spawn(process.execPath, ["-e", script], { stdio: ["pipe", "ignore", "ignore", "ipc"] });
}

test.each([
  ["a new child process", (log) => execFile(process.execPath, ["-e", ACT(log)])],
  ["a new child process", (log) => execFileSync(process.execPath, ["-e", ACT(log)])],
  ["a new worker", (log) => new workerThreads.Worker(ACT(log), { eval: true })],
  ["a write to a child process", (_, child) => child.stdin.write("A7\n")],
  ["a message to a child process", (_, child) => child.send("A7")],
  ["a signal to a child process", (_, child) => child.kill()],
])("%s is refused, and fails the replay even if the error is caught", async (what, act) => {
  const log = join(tempDir(), "log");
  const child = listener(log);
  const step = stage("step", () => 1);
  const { dir } = await record(() => step(), { stages: [step] });
  const { rows } = await replay(dir, () => {
    try {
      act(log, child);
    } catch {}
    return step();
  });
  child.stdin.end();
  await once(child, "exit");
  expect(rows.filter(({ result }) => result === "FAIL")).toMatchObject([{ detail: expect.stringContaining(what) }]);
  expect(existsSync(log)).toBe(false);
});
