import { existsSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { current, run, stage } from "../../src/entry/record.js";
import { folderReader } from "../../src/files/folder-reader.js";
import { decodeValue } from "../../src/format/value.js";
import { exec, root, tempDir } from "../support/project.js";
import { inspect, PINNED, record, warnings } from "./support.js";

const [a, b] = [stage("a", () => "A"), stage("b", () => "B")];
const never = stage("never", () => new Promise(() => {}));

describe("coverage", () => {
  it.each([
    ["all declared stages ran", { stages: [a, "b"] }, true],
    ["no stages were declared", {}, false],
    ["a declared stage did not run", { stages: [a, b, "c"] }, false],
    ["an undeclared stage ran", { stages: [a] }, false],
    ["an optional stage ran", { stages: [a], optional: [b] }, true],
    ["an optional stage was skipped", { stages: [a, b], optional: ["c"] }, true],
  ])("when %s", async (when, options, complete) => {
    const recorded = await record(() => [a(), b()], options);
    expect(recorded.closed.complete).toBe(complete);
    expect(recorded.record("a").coverage).toMatchObject({ emitting_stages: ["a"] });
    // The record itself says complete only once every declared stage has run, as the specification has it.
    expect(recorded.record("b").coverage.completeness).toBe(
      complete && !when.endsWith("skipped") ? "complete" : "incomplete",
    );
  });

  it("is never complete past a boundary, and does not grow with each one", async () => {
    const query = stage("query", (n) => current().boundary("database", `query ${n}`));
    const recorded = await record(() => [1, 2, 3].map((n) => query(n)).concat(a() as any), { stages: [query, a] });
    expect(recorded.closed.complete).toBe(false);
    expect(recorded.record("query#3").coverage.boundaries.map(({ note }) => note)).toEqual(["query 1", "query 3"]);
    expect(recorded.record("a").coverage.boundaries).toHaveLength(1);
  });
});

describe("a run", () => {
  it("records its input under the first record, and hands it over", async () => {
    const input = { question: "why?" };
    const recorded = await record((given) => [a(), given], { input });
    expect(recorded.value[1]).toBe(input);
    const entry = recorded.record("a").stagewire.input;
    expect(decodeValue(entry, await folderReader(recorded.dir).read(entry.file, 100))).toEqual(input);
  });

  it("has a closing record only for what no other record says", async () => {
    const error = new Error("boom");
    const failing = stage("failing", () => Promise.reject(error));
    expect((await record(() => a())).nodes).toEqual(["a"]);
    expect((await record(() => {})).nodes).toEqual(["stagewire.close"]);
    expect(await record(failing)).toMatchObject({ thrown: error, nodes: ["failing"] });
    const outside = await record(() => a() && Promise.reject(error));
    expect(outside.thrown).toBe(error);
    expect(outside.record("stagewire.close").outcome).toEqual({
      class: "error",
      status: "Error",
      body: "boom",
      origin: "run",
    });
  });

  it("waits for the siblings of a rejected Promise.all, and for what they go on to", async () => {
    const slow = stage("slow", () => sleep(20, "late"));
    const recorded = await record(() =>
      Promise.all([slow().then(a), stage("fast", () => Promise.reject(new Error("x")))()]),
    );
    expect(recorded.nodes).toEqual(["fast", "slow", "a"]);
  });

  it("makes a gap of a stage that outlasts closeTimeout", async () => {
    const recorded = await record(() => Promise.race([never(), a()]), { stages: [a, never], closeTimeout: 10 });
    expect(recorded.manifest.gaps).toEqual([
      { code: "never-ended", index: "2", node: "never", stage: "never", reason: expect.stringContaining("10 ms") },
    ]);
    expect(recorded.closed.complete).toBe(false);
  });

  it("closes when the process has nothing left to do, without waiting out its timeout", async () => {
    const dir = tempDir();
    const program = `import { run, stage } from "stagewire";
      const { closed } = await run({ dir: process.argv[1], id: "r", closeTimeout: Infinity }, () => stage("g", function* () {})());
      console.log((await closed).complete)`;
    const { stdout } = await exec(process.execPath, ["--input-type=module", "-e", program, dir], { cwd: root });
    expect(stdout).toBe("false\n");
    expect((await inspect(`${dir}/r`)).manifest.gaps?.[0]?.reason).toMatch(/process ended/);
  });

  it("runs a call after closeTimeout unrecorded, with one warning", async () => {
    const warned = warnings();
    let later: Promise<unknown> | undefined;
    const recorded = await record(
      () => {
        later = sleep(20).then(() => [b(), b()]);
        a();
      },
      { closeTimeout: 5 },
    );
    expect(await later).toEqual(["B", "B"]);
    expect((await inspect(recorded.dir)).nodes).toEqual(["a"]);
    expect(await warned()).toMatchObject([{ code: "late-call" }]);
  });

  it("keeps many runs at once apart", async () => {
    const dir = tempDir();
    const echo = stage("echo", (n: number) => sleep(n % 7, n));
    const runs = await Promise.all(
      Array.from({ length: 40 }, (_, n) => run({ dir, input: n }, async (n) => echo(await echo(n)))),
    );
    for (const [n, each] of runs.entries()) {
      const recorded = await inspect(each.dir);
      expect([recorded.nodes, await recorded.read("echo#2")]).toEqual([["echo", "echo#2"], n]);
    }
  });

  it("keeps a run inside a stage apart from the one around it", async () => {
    const outer = await record(stage("outer", async () => (await record(() => a())).nodes));
    expect([outer.nodes, outer.value]).toEqual([["outer"], ["a"]]);
  });

  it("never lets onClose or push reach the application", async () => {
    const warned = warnings();
    const error = new Error("no route");
    const { value, closed } = await run(
      { dir: tempDir(), push: () => Promise.reject(error), onClose: () => expect.fail("x") },
      a,
    );
    expect([value, await closed]).toEqual(["A", expect.objectContaining({ error, head: expect.any(String) })]);
    expect(await warned()).toMatchObject([{ code: "push-failed" }, { code: "onClose-failed" }]);
  });

  it("writes nothing with STAGEWIRE_DISABLE=1, and resolves to the same shape", async () => {
    vi.stubEnv("STAGEWIRE_DISABLE", "1");
    onTestFinished(() => void vi.unstubAllEnvs());
    const dir = tempDir();
    const { closed, ...result } = await run({ dir, id: "r", stages: [a] }, a);
    expect(result).toEqual({ value: "A", id: "r", dir: `${dir}/r` });
    expect(await closed).toEqual({ id: "r", dir: `${dir}/r`, head: null, complete: false });
    expect(readdirSync(dir)).toEqual([]);
  });
});

describe("bad options", () => {
  it.each(["fail-closed", "fail-open"] as const)(
    "refuses a used folder under %s, and leaves it whole",
    async (policy) => {
      const dir = tempDir();
      await run({ dir, id: "once" }, a);
      await expect(run({ dir, id: "once", policy }, b)).rejects.toMatchObject({ code: "run-exists" });
      expect((await inspect(`${dir}/once`)).nodes).toEqual(["a"]);
    },
  );

  it.each([
    ...["../up", "a/b", "a\\b", "NUL", "com1.txt", "end.", "", "_ledger", "a b", "x".repeat(129)].map((id) => ({ id })),
    { policy: "open" },
    { stages: [() => {}] },
    { stages: "a" },
    { closeTimeout: -1 },
    { secrets: "sk-12345678" },
    { secrets: ["ab"] },
    { secret: ["sk-12345678"] },
    { push: "s3://bucket" },
  ])("refuses %j before anything runs", async (options: any) => {
    const dir = `${tempDir()}/store`;
    const error = await run({ dir, ...options }, () => expect.fail("ran")).catch((thrown) => thrown);
    expect(error.code).toMatch(/^bad-(name|argument)$/);
    expect(error.message).not.toContain("sk-12345678");
    expect(existsSync(dir)).toBe(false);
  });
});

describe("strict", () => {
  const full = { instrument: PINNED, inputs: ["operator-authored"], output: "operator-authored" };

  it("accepts a run that says everything", async () => {
    const said = stage("s", (x) => x, full as any);
    const recorded = await record(said, { strict: true, policy: "fail-open", stages: [said], input: "x" });
    expect(recorded.record("s").assertions.undeclared).toBeUndefined();
    expect(recorded.record("s").stagewire.input.trust_class).toBe("operator-authored");
  });

  it.each([
    [{ instrument: undefined }, ["s"], /names no instrument/],
    [{ inputs: [] }, ["s"], /no trust class for its input arg0/],
    [{ output: undefined }, ["s"], /no trust class for its result/],
    [{}, [], /not among the run's/],
  ])("throws before the stage runs on %j", async (missing, stages, message) => {
    const unsaid = stage("s", () => expect.fail("ran"), { ...full, ...missing } as any);
    const { thrown } = await record(unsaid, { strict: true, policy: "fail-open", stages, input: "x" });
    expect(thrown).toMatchObject({ code: "undeclared", message: expect.stringMatching(message) });
  });

  it("wants the policy named", async () => {
    await expect(run({ dir: tempDir(), strict: true }, a)).rejects.toMatchObject({ code: "undeclared" });
  });
});
