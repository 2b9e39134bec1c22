// A run that is written again. test/redact/planted.test.ts checks that no secret is left in it.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { createServer, get } from "node:http";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { review } from "../../src/entry/anchor.js";
import { current, stage } from "../../src/entry/record.js";
import { recover } from "../../src/entry/store.js";
import { verify } from "../../src/entry/verify.js";
import { root, tempDir } from "../support/project.js";
import { sampleOf, slowTest } from "../support/slow.js";
import { allBytes, canary, inspect, record } from "./support.js";

const ADA = "ada@example.org";
const echo = stage("echo", (value) => value);
const hide = stage("hide", (_value) => null, { inputs: [{ withhold: true }] });

test("an edge between two values that are both cut still rests on equal bytes", async () => {
  const [key, prose] = [canary(), "A text that is long enough to be an edge: "];
  const recorded = await record(() => void [echo(echo(prose + key)), current().secret(key)]);
  expect(await recorded.read("echo#2", "arg0")).toBe(prose + "*".repeat(key.length));
  expect(recorded.record("echo#2").stagewire.edges).toEqual([
    { from: "echo", basis: "equal-bytes", input: "arg0", output: "result" },
  ]);
  expect(recorded.closed.head).toBe(recorded.manifest.chain_head);
  expect(readdirSync(recorded.dir).sort()).toEqual(["MANIFEST.json", "artifacts", "kept", "receipts"]);
});

test("what is withheld late is declared, and a label that keeps a value still does", async () => {
  const keep = stage("keep", () => `kept ${ADA}`, { output: { withhold: false } });
  const recorded = await record(() => void [echo(`to ${ADA}`), keep(), hide(ADA)], { input: { from: ADA } });
  const { withheld, input } = recorded.record("echo").stagewire;
  expect([withheld.map(({ side }) => side), input]).toEqual([["output", "input", "run-input"], undefined]);
  expect(await recorded.read("keep")).toBe(`kept ${ADA}`);
});

slowTest("a large file that holds nothing late is copied whole", async () => {
  const [key, large] = [canary(), Buffer.alloc(2.5 * 2 ** 20, "abc")];
  for (const packed of [false, true]) {
    const recorded = await record(() => void [echo(large), echo(large), echo(key), current().secret(key)], { packed });
    expect(large.equals(await recorded.read("echo#2"))).toBe(true);
  }
});

test("a run whose files hold nothing that it learns is not written again", async () => {
  const dir = tempDir();
  const firstRecord = () => statSync(join(dir, "r/receipts/01-echo.json")).ino;
  function work() {
    echo("plain");
    hide(ADA);
    current().secret(canary());
    return firstRecord();
  }
  expect((await record(work, { dir, id: "r" })).value).toBe(firstRecord());
});

/** Kills itself at the nth change to the disk after its last stage. */
const VICTIM = `
  const fs = require("node:fs");
  const [dir, packed, nth, key] = process.argv.slice(1);
  let left = Infinity;
  for (const name of ["mkdirSync", "renameSync", "rmSync", "writeFileSync", "writevSync", "linkSync", "unlinkSync"]) {
    const real = fs[name];
    fs[name] = (...args) => (left-- === 0 ? process.kill(process.pid, "SIGKILL") : real(...args));
  }
  const { run, stage, current } = require("stagewire");
  const pass = stage("pass", (text) => text + ".");
  run({ dir, id: "r", packed: packed === "true" }, () => {
    pass(pass("A text that is long enough to be an edge: " + key));
    current().secret(key);
    left = Number(nth);
  });`;

test.each(
  sampleOf(
    [
      ["current().secret(key)", false, true],
      ["current().secret(key)", true, true],
      ["stage('hide', (_) => 1, { inputs: [{ withhold: true }] })(key)", false, true],
      ["stage('log-in', (_) => 1)({ token: key })", false, true],
      ["0", false, false],
    ],
    3,
  ),
)("a run that is killed after %s declares its earlier files (packed: %s)", async (learn, packed, isLate) => {
  const dir = join(tempDir(), "r");
  const victim = `
    const { run, stage, current } = require("stagewire");
    const [key, pass] = ["q7Zk2LmP9xWv4TnB8rYc3", stage("pass", (text) => text + ".")];
    run({ dir: process.argv[1], id: "r", packed: ${packed} }, () => {
      pass(key);
      ${learn};
      pass("later");
      process.kill(process.pid, "SIGKILL");
    });`;
  spawnSync(process.execPath, ["-e", victim, dirname(dir)], { cwd: root });
  await recover(dir);
  const recovered = await inspect(dir);
  const early = [recovered.entry("pass", "arg0").file, recovered.entry("pass", "result").file, "receipts/01-pass.json"];
  expect(recovered.record("stagewire.close").stagewire.late_secrets).toEqual(isLate ? early : undefined);
});

test("a late secret is cut from the peer of an exchange", async () => {
  const key = canary();
  const socketPath = join(tempDir(), key);
  const server = createServer((_, response) => response.end()).listen(socketPath);
  onTestFinished(() => void server.close());
  const call = stage("call", () => new Promise((done) => get({ socketPath }, (r) => r.resume().on("end", done))));
  const recorded = await record(() => call().then(() => current().secret(key)));
  expect(recorded.record("call").stagewire.exchanges[0].peer).toMatch(/^unix:.*\*{20}$/);
  expect(allBytes(recorded.dir)).not.toContain(key);
});

describe.each([
  [false, 36],
  [true, 10],
])("a process that is killed while it writes its run again (packed: %s)", (packed, steps) => {
  const moments = Array.from({ length: steps }, (_, n) => n + 1);
  test.each(sampleOf(moments, packed ? 5 : 23))("at step %i leaves a run that recovers whole", async (nth) => {
    const [dir, key] = [join(tempDir(), "r"), canary()];
    spawnSync(process.execPath, ["-e", VICTIM, dirname(dir), String(packed), String(nth), key], { cwd: root });
    const failed = (await verify(dir, { require: [] })).rows.filter(({ result }) => result === "FAIL");
    expect(failed).toEqual([]);
    await recover(dir);
    const recovered = await inspect(dir);
    expect(recovered.nodes.slice(0, 2)).toEqual(["pass", "pass#2"]);
    const holdsKey = (await recovered.read("pass")).includes(key);
    expect(recovered.report.rows.some(({ code }) => code === "late-secret")).toBe(holdsKey);
    expect((await review(dir)).findings.some(({ rule }) => rule === "late-secret")).toBe(holdsKey);
    expect(readdirSync(dirname(dir), { recursive: true }).filter((name) => /rewrit|\.br\.tmp/.test(name))).toEqual([]);
    if (!holdsKey) expect(allBytes(dirname(dir))).not.toContain(key);
  });
});
