import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { run, stage } from "../../src/entry/record.js";
import { recover } from "../../src/manage/recover.js";
import { recoverAll } from "../../src/manage/recover-all.js";
import { replay } from "../../src/replay/replay.js";
import { exec, root, stagewire, tempDir } from "../support/project.js";
import { sampleOf, slowTest } from "../support/slow.js";
import { allBytes, inspect } from "./support.js";

/** A run whose process ends by `ending`, inside a stage and with a stream open. */
async function killed(ending = 'process.kill(process.pid, "SIGKILL")', before = "a(1); g().next(); a(2);") {
  const dir = tempDir();
  const program = `import { run, stage } from "stagewire";
    const [a, g] = [stage("a", (n) => n), stage("g", function* () { yield 1 })];
    await run({ dir: process.argv[1], id: "r", stages: [a] }, stage("outer", async () => {
      ${before} ${ending}; await new Promise((wake) => setTimeout(wake, 10_000));
    }))`;
  await exec(process.execPath, ["--input-type=module", "-e", program, dir], { cwd: root });
  return `${dir}/r`;
}

function editHeader(dir: string, writer: object) {
  const [first, ...rest] = readFileSync(`${dir}/OPEN.jsonl`, "utf8").split("\n");
  const header = JSON.parse(first!);
  writeFileSync(
    `${dir}/OPEN.jsonl`,
    [JSON.stringify({ ...header, writer: { ...header.writer, ...writer } }), ...rest].join("\n"),
  );
}

describe("recover", () => {
  it.each(sampleOf([undefined, "process.exit(0)", 'process.kill(process.pid, "SIGTERM")'], 3))(
    "closes a run ended by %s",
    async (ending) => {
      const dir = await killed(ending);
      expect((await stagewire("verify", dir)).code).toBe(2);
      expect(await stagewire("recover", dir)).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("2 records, 2 gaps"),
      });
      const recorded = await inspect(dir);
      expect(recorded.nodes).toEqual(["a", "a#2", "stagewire.close"]);
      expect(recorded.manifest.gaps?.map(({ node }) => node)).toEqual(["outer", "g"]);
      expect(recorded.record("stagewire.close")).toMatchObject({
        coverage: { completeness: "incomplete" },
        outcome: { class: "error", status: "never-ended" },
        stagewire: { recovered: "true" },
      });
      expect((await stagewire("verify", dir, "--require", "complete")).code).toBe(1);
    },
  );

  it("names each stage call that was waiting, and no other, and is not listed as ok", async () => {
    const waiting = 'stage("promise", () => new Promise(() => {}))(); stage("query", () => ({ then() {} }))();';
    const dir = await killed(undefined, `await stage("done", async () => {})(); ${waiting}`);
    expect((await recover(dir)).gaps).toEqual(["outer", "promise", "query"]);
    expect(JSON.parse((await stagewire("ls", dir, "--json")).stdout).runs).toMatchObject([{ outcome: "error" }]);
  });

  it("closes a run that has no record, past a torn note", async () => {
    const dir = await killed(undefined, "");
    appendFileSync(`${dir}/OPEN.jsonl`, '{"open":"ha');
    expect(await recover(dir)).toMatchObject({ state: "recovered", records: 0, gaps: ["outer"] });
    expect((await inspect(dir)).nodes).toEqual(["stagewire.close"]);
  });

  it("changes nothing the second time, and lets only one of two at once go on", async () => {
    const dir = await killed();
    const results = await Promise.allSettled([recover(dir), recover(dir)]);
    expect(results).toMatchObject([{ value: { state: "recovered" } }, { reason: { code: "run-is-live" } }]);
    const before = allBytes(dir);
    expect(await recover(dir)).toMatchObject({ state: "closed", records: 2 });
    expect(allBytes(dir)).toBe(before);
  });

  it("leaves a live run alone, even when forced", async () => {
    const dir = tempDir();
    await run({ dir, id: "r" }, async () => {
      stage("a", () => 1)();
      const before = allBytes(dir);
      expect(await stagewire("recover", `${dir}/r`, "--force")).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("still being written"),
      });
      expect(allBytes(dir)).toBe(before);
    });
  });

  it.runIf(process.platform === "linux")("is not misled by a process id that is in use again", async () => {
    const dir = await killed();
    editHeader(dir, { pid: process.pid });
    expect((await recover(dir)).state).toBe("recovered");
  });

  it("needs --force for another host's run", async () => {
    const dir = await killed();
    editHeader(dir, { host: "elsewhere" });
    await expect(recover(dir)).rejects.toMatchObject({ code: "writer-unknown" });
    expect((await recover(dir, { force: true })).state).toBe("recovered");
  });

  slowTest("leaves a server's run that replay names as having no request", async () => {
    const dir = tempDir();
    const program = `import { stage } from "stagewire"; import { recordHandler } from "stagewire/server";
      await recordHandler({ dir: process.argv[1] }, () => {
        stage("a", () => 1)();
        process.kill(process.pid, "SIGKILL");
      })(new Request("http://app.example/"))`;
    await exec(process.execPath, ["--input-type=module", "-e", program, dir], { cwd: root });
    const [recovered] = (await recoverAll(dir)).recovered;
    const { rows } = await replay(recovered!.dir, () => expect.unreachable());
    expect(rows).toMatchObject([{ result: "NOT-RUN", detail: expect.stringContaining("request was not recorded") }]);
  });

  it("refuses a damaged run, and a folder that is no run", async () => {
    const dir = await killed();
    appendFileSync(`${dir}/artifacts/01-a/result`, "!");
    await expect(recover(dir)).rejects.toMatchObject({ code: "run-is-damaged" });
    await expect(recover(tempDir())).rejects.toMatchObject({ code: "not-a-run" });
    expect(await stagewire("recover", `${tempDir()}/runs`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("runs does not exist"),
    });
  });
});

it("a run that an earlier release began is recovered in that release's version", async () => {
  const dir = await killed(undefined, "a(1);");
  const file = `${dir}/receipts/01-a.json`;
  writeFileSync(file, readFileSync(file, "utf8").replace('"version":"2"', '"version":"1"'));
  await recover(dir);
  const { manifest, record } = await inspect(dir);
  expect([manifest.stagewire?.version, record("stagewire.close").stagewire.version]).toEqual(["1", "1"]);
  expect((await stagewire("verify", dir)).code).toBe(0);
});
