import { once } from "node:events";
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { expect, test } from "vitest";
import { stage } from "../../src/entry/record.js";
import { storeReader } from "../../src/entry/store.js";
import { checkEvidence } from "../../src/view/model/check.js";
import { openEvidence } from "../../src/view/model/evidence.js";
import { closedRun, server } from "../lineage/support.js";
import { stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { viewer } from "../support/viewer.js";

const answer = stage("answer", (question: string) => `Re: ${question}`);
const record = (dir: string, id: string, options = {}) =>
  closedRun(dir, answer, { id, input: `Why ${id}?`, ...options });
const idsOf = ({ runs }: any) => runs.map(({ id }: any) => id);

test("only a GET with the token and the viewer's own host is answered, and nothing is written", async () => {
  const dir = tempDir();
  await record(dir, "a");
  await stagewire("seal", dir);
  await record(dir, "b");
  const files = () =>
    readdirSync(dir, { recursive: true }).map((path) => [path, statSync(join(dir, `${path}`)).mtimeMs]);
  const before = files();
  const { address, at, ask, child } = await viewer([dir]);
  expect(address.hostname).toBe("127.0.0.1");
  async function statusOf(url: URL, options = {}) {
    const [response] = await once(request(url, options).end(), "response");
    return response.resume().statusCode;
  }
  for (const path of ["/", "/api/runs"]) {
    expect(await statusOf(at(path))).toBe(200);
    expect(await statusOf(new URL(path, address))).toBe(403);
    expect(await statusOf(new URL(`${path}?token=${"0".repeat(48)}`, address))).toBe(403);
    expect(await statusOf(at(path), { headers: { host: `other.test:${address.port}` } })).toBe(403);
    expect(await statusOf(at(path), { method: "POST" })).toBe(405);
  }
  expect(await ask("evidence", "run=../a")).toMatchObject({
    status: 400,
    text: expect.stringMatching(/not the id of a run/),
  });
  expect(await ask("runs", "since=soon")).toMatchObject({ status: 400, text: expect.stringMatching(/takes an age/) });
  for (const name of ["runs", "evidence", "verification", "citing", "activity", "comparison"]) {
    expect(await ask(name, "run=a&a=a&b=b")).not.toHaveProperty("status");
  }
  expect(files()).toEqual(before);
  expect(await stagewire("ui", dir, "--port", address.port)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/is taken/),
  });
  expect(await stagewire("ui", dir, "--port", "x")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/takes a number/),
  });
  expect(await stagewire("ui", join(dir, "a"))).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/is one run/),
  });
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("a folder that is not there yet is an empty store, and one that has gone is an error", async () => {
  const dir = join(tempDir(), "runs");
  const { ask } = await viewer([dir]);
  expect(idsOf(await ask("runs"))).toEqual([]);
  expect(await ask("activity")).toMatchObject({ periods: [], changes: [] });
  expect(existsSync(dir)).toBe(false);
  await record(dir, "a");
  expect(idsOf(await ask("runs"))).toEqual(["a"]);
  rmSync(dir, { recursive: true });
  expect(await ask("runs")).toMatchObject({ status: 400, text: expect.stringMatching(/no folder/) });
});

slowTest("the pages hold each run once, while runs arrive and with one deleted", async () => {
  const dir = tempDir();
  const ids = Array.from({ length: 30 }, (_, at) => `r${at}`);
  for (const id of ids) await record(dir, id, { packed: true });
  await stagewire("seal", dir);
  rmSync(join(dir, readdirSync(dir).find((name) => name.startsWith("r0."))!));
  const { ask } = await viewer([dir]);
  const first = await ask("runs");
  await record(dir, "late");
  const { id, started } = first.runs.at(-1);
  const second = await ask("runs", `after=${id}&at=${started}`);
  expect([first.hasMore, second.hasMore]).toEqual([true, false]);
  expect([...idsOf(first), ...idsOf(second)]).toEqual(ids.toReversed());
  expect(second.runs.at(-1).state).toBe("deleted");
  expect(idsOf(await ask("runs"))[0]).toBe("late");
});

slowTest("the charts' tokens and cost are those of usage", async () => {
  const dir = tempDir();
  const post = await server({ model: "gpt-4o", choices: [], usage: { prompt_tokens: 1000, completion_tokens: 70 } });
  const generate = stage("generate", () => post("/v1/chat/completions", { model: "gpt-4o", messages: [] }));
  await closedRun(dir, generate);
  await stagewire("seal", dir);
  await closedRun(dir, generate);
  const { periods } = await (await viewer([dir])).ask("activity");
  const sum = (of: (period: any) => number) => periods.reduce((total: number, each: any) => total + (of(each) ?? 0), 0);
  const { total } = JSON.parse((await stagewire("usage", dir, "--json")).stdout);
  expect([sum((each) => each.runs), sum((each) => each.errors), sum((each) => each.usage?.input)]).toEqual([
    2, 0, 2000,
  ]);
  expect(sum((each) => each.usage?.knownCost)).toBeCloseTo(total.knownCost ?? 0, 9);
});

test("an encrypted store opens with --identity, and says what it lacks without", async () => {
  const [dir, identity, file] = [tempDir(), await generateIdentity(), join(tempDir(), "identity.txt")];
  writeFileSync(file, identity);
  await record(dir, "a", { encrypt: { to: [await identityToRecipient(identity)] } });
  const { ask } = await viewer([dir, "--identity", file]);
  expect(JSON.stringify(await ask("runs"))).toContain("Re: Why a?");
  expect(await ask("evidence", "run=a")).toMatchObject({ runs: ["a"] });
  const locked = JSON.stringify(await (await viewer([dir])).ask("runs"));
  expect(locked).toMatch(/identity/);
  expect(locked).not.toContain("Why a?");
});

test("a run is checked as verify checks it, with the same flags", async () => {
  const [dir, policy] = [tempDir(), join(tempDir(), "policy.yaml")];
  await record(dir, "a");
  await stagewire("seal", dir);
  writeFileSync(policy, "stages: [answer]\n");
  const flags = ["--policy", policy, "--require", "signed"];
  const { report } = await (await viewer([dir, ...flags])).ask("verification", "run=a");
  expect(report).toMatchObject({ summary: { result: "FAIL" }, runs: [{ rules: { stages: "PASS" } }] });
  expect(report).toEqual(JSON.parse((await stagewire("verify", join(dir, "a"), "--json", ...flags)).stdout));
  expect(await stagewire("ui", dir, "--trust", policy)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(policy),
  });
});

test("a page of several runs says once that the policy is empty", async () => {
  const dir = tempDir();
  for (const id of ["a", "b"]) await record(dir, id);
  const evidence = await openEvidence({ runs: ["a", "b"], open: () => storeReader(dir) });
  const { result, rows } = await checkEvidence(evidence, { policy: {} });
  expect([result, rows.filter(({ code }) => code === "policy-empty").length]).toEqual(["NOT-RUN", 1]);
});
