import { expect, test } from "vitest";
import { openRun } from "../../src/entry/read.js";
import { current, run, stage } from "../../src/entry/record.js";
import { exec, root, stagewire, tempDir } from "../support/project.js";
import { allBytes, canary, record, warnings } from "./support.js";

const step = stage("step", (tags?: any) => tags && current().tag(tags));
const tagsOf = async ({ dir }) => (await openRun(dir)).tags;

test("each record holds the tags that are new, and a later value wins", async () => {
  const recorded = await record(
    () => {
      step();
      step({ plan: "pro", tenant: "acme" });
      step();
      current().tag({ plan: "team", missing: undefined });
    },
    { tags: { tenant: "acme", plan: "free" }, stages: [step] },
  );
  expect(recorded.nodes.map((node) => recorded.record(node).stagewire.tags)).toEqual([
    { tenant: "acme", plan: "free" },
    { plan: "pro" },
    undefined,
    { plan: "team" },
  ]);
  expect(await tagsOf(recorded)).toEqual({ tenant: "acme", plan: "team" });
  expect(recorded.closed.complete).toBe(true);
  expect(recorded.report.rows.map(({ code }) => code)).not.toContain("unexamined-member");
  expect((await stagewire("show", recorded.dir)).stdout).toMatch(/^tags +plan=team tenant=acme$/m);
  expect(JSON.parse((await stagewire("show", recorded.dir, "--json")).stdout).tags).toEqual(await tagsOf(recorded));
});

test("tags make no difference between two runs", async () => {
  const one = await record(() => step());
  const other = await record(() => [step(), current().tag({ user: "u-2" })][0], { tags: { tenant: "b" } });
  expect((await stagewire("diff", one.dir, other.dir)).code).toBe(0);
});

test("runId is the run's id anywhere in it, and undefined outside", async () => {
  const { value, closed } = await record(() => [current().runId, stage("id", () => current().runId)()]);
  expect(value).toEqual([closed.id, closed.id]);
  expect(current().runId).toBeUndefined();
  current().tag({ user: "nobody" });
});

test("secrets and withheld data are cut from tags, and the record says so", async () => {
  const [named, guessed] = [canary(), canary()];
  const personal = stage("personal", (email: string) => current().tag({ email }), { inputs: [{ withhold: true }] });
  const tags = { note: `key ${named}`, apiKey: guessed };
  const recorded = await record(() => personal("ada@example.com"), { secrets: [named], tags });
  for (const text of [named, guessed, "ada@example.com"]) expect(allBytes(recorded.dir)).not.toContain(text);
  expect(recorded.record("personal").stagewire.cut_from).toContain("tags");
});

test("a tag may have any name that an object can", async () => {
  const tags = JSON.parse('{"__proto__":"a","constructor":"b","名":"\\u001b[31m two words"}');
  const recorded = await record(() => step(), { tags });
  expect(Object.entries(await tagsOf(recorded))).toEqual(Object.entries(tags));
  expect((await stagewire("show", recorded.dir)).stdout).not.toContain("\u001b[31m two");
});

const many = Object.fromEntries(Array.from({ length: 65 }, (_, i) => [`t${i}`, "x"]));

test.each([
  [{ "a=b": "c" }, /no space or "="/],
  [new Map([["user", "u"]]), /an object of strings/],
  [many, /at most 64 tags/],
])("bad tags are refused, or under fail-open declared (%#)", async (tags: any, message) => {
  await expect(run({ dir: tempDir(), tags }, () => {})).rejects.toThrow(message);
  expect((await record(() => step(tags))).thrown.message).toMatch(message);
  const lenient = await record(() => step(tags), { policy: "fail-open", stages: [step] });
  expect(lenient.thrown).toBeUndefined();
  expect(lenient.manifest.gaps).toMatchObject([{ reason: expect.stringMatching(message) }]);
});

test("a run that is killed is recovered with the tags that no record held yet", async () => {
  const dir = tempDir();
  const program = `import { current, run, stage } from "stagewire";
    await run({ dir: process.argv[1], id: "r", tags: { tenant: "acme" } }, () => {
      stage("first", () => 1)();
      current().tag({ user: "u-17" });
      process.kill(process.pid, "SIGKILL");
    })`;
  await exec(process.execPath, ["--input-type=module", "-e", program, dir], { cwd: root });
  expect((await stagewire("recover", `${dir}/r`)).code).toBe(0);
  expect(await tagsOf({ dir: `${dir}/r` })).toEqual({ tenant: "acme", user: "u-17" });
});

test("a tag that comes after the run has closed warns", async () => {
  const seen = warnings();
  const { value: late } = await record(() => current());
  late.tag({ user: "u" });
  expect(await seen()).toMatchObject([{ code: "late-call" }]);
});
