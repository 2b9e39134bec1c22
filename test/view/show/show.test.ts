import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { current, Refusal, run, stage } from "../../../src/entry/record.js";
import { canonicalText } from "../../../src/format/canonical.js";
import { StagewireError } from "../../../src/format/errors.js";
import { openToShow } from "../../../src/view/model/open.js";
import { summarizeRun } from "../../../src/view/model/run.js";
import { detailStage } from "../../../src/view/model/stage.js";
import { runText } from "../../../src/view/text/run.js";
import { stageText } from "../../../src/view/text/stage.js";
import { cli, corpus, skipWithoutCorpus, stagewire, tempDir } from "../../support/project.js";
import { slowTest } from "../../support/slow.js";
import { rawServer, recorded, response } from "./support.js";

const receipt = { rederivable: true, instrument: { id: "tool", version: "1.2.3", config: { topK: 5 } } } as const;
const KEY = "sk-canary-0123456789abcdef";

function raw(...args: string[]) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [cli, "show", ...args, "--raw"], {
    maxBuffer: 2 ** 28,
  });
  return { status, stdout, stderr: String(stderr) };
}

const recordOf = (dir: string, n = 0) => {
  const { file } = JSON.parse(readFileSync(join(dir, "MANIFEST.json"), "utf8")).chain[n];
  return { path: join(dir, file), record: JSON.parse(readFileSync(join(dir, file), "utf8")) };
};

const zipped = gzipSync(
  '{"model":"m-2","choices":[{"message":{"content":"Fourteen days."}}],"n":12345678901234567890}',
);
const chunked = Buffer.concat([
  Buffer.from("HTTP/1.1 200 OK\r\nConnection: close\r\ncontent-type: application/json\r\ncontent-encoding: gzip\r\n"),
  Buffer.from("transfer-encoding: chunked\r\n\r\n5;a=b\r\n"),
  zipped.subarray(0, 5),
  Buffer.from(`\r\n${(zipped.length - 5).toString(16)}\r\n`),
  zipped.subarray(5),
  Buffer.from("\r\n0\r\n\r\n"),
]);
const busy = response("busy", { "content-type": "text/plain" }, "503 Service Unavailable");

/** A receipt, then a model call that is tried twice. */
async function twoStages(options = {}) {
  const server = await rawServer(busy, chunked);
  const find = stage("find", (_: string) => new Map([["score", 1n]]), { ...receipt, output: "operator-authored" });
  const body = JSON.stringify({ model: "m", messages: [] });
  const post = async () =>
    (await fetch(`${server.url}/v1/chat/completions`, { method: "POST", body, headers: { "x-api-key": KEY } })).text();
  const ask = stage("ask", () => post().then(post), { output: "model-generated", ...options });
  const dir = await recorded(() => find("refunds?") && ask(), { stages: [find, ask] });
  return { dir, server };
}

describe("a run", () => {
  test("lists each stage with its badge, outcome, time, trust classes and exchanges", async () => {
    const { dir, server } = await twoStages();
    const { code, stdout } = await stagewire("show", join(dir, "MANIFEST.json"));
    expect(code).toBe(0);
    expect(stdout).toContain("2 records, closed, complete");
    expect(stdout).toMatch(/^1 +find +RECEIPT +ok +<?\d.*s +externally-sourced → operator-authored$/m);
    expect(stdout).toMatch(/^2 +ask +DECLARED +ok +<?\d.*s +externally-sourced → model-generated$/m);
    expect(stdout).toContain(`POST ${server.url}/v1/chat/completions → 503`);
    expect(stdout).toContain("asked m, answered by m-2");
    expect(stdout).toContain("cut: request head: header:x-api-key");
    expect(stdout).not.toContain("downgraded");
  });

  test("says what is missing from it, and why", async () => {
    const { url } = await rawServer(response("{}"), response("{}"), response("abc", { "content-length": "9" }));
    const get = async () => (await fetch(url)).text();
    const online = stage("online", get, receipt);
    const personal = stage("personal", (_: string) => current().boundary("database", "a driver"), {
      inputs: [{ name: "patient", withhold: true }],
    });
    const refuses = stage("refuses", () => Promise.reject(new Refusal("Nothing matched")));
    const stuck = stage("stuck", () => new Promise(() => {}));
    const dir = await recorded(
      async () => {
        await online();
        await get();
        personal("Ada");
        await refuses().catch(() => {});
        await stage("short", get)().catch(() => {});
        stuck();
      },
      { stages: [online, personal, refuses, stuck, "short", "never"], closeTimeout: 1 },
    );
    const { stdout } = await stagewire("show", dir);
    for (const line of [
      /closed, incomplete/,
      /online +DECLARED.*\n.*\n +downgraded: declared rederivable, but /,
      /withheld: input patient/,
      /refuses +DECLARED +refused.*\n +Nothing matched/,
      /→ 200, partial/,
      /^no record: never$/m,
      /^gap: stuck: /m,
      /^boundary: personal \(database\): a driver$/m,
      /^outside any stage: 1 × GET /m,
    ]) {
      expect(stdout).toMatch(line);
    }
    expect((await stagewire("show", dir, "personal")).stdout).toMatch(/^boundary +database: a driver$/m);
    expect((await stagewire("show", dir, "refuses")).stdout).not.toContain("boundary");
    expect((await stagewire("show", dir, "stuck")).stdout).toContain("never-ended");
    const store = tempDir();
    const lost = await run({ dir: store, id: "r", policy: "fail-open" }, () => {
      stage("first", () => 1)();
      // A file where its outputs' folder belongs, so that its record cannot be written.
      writeFileSync(join(store, "r/artifacts/02-lost"), "");
      stage("lost", () => 2)();
    });
    expect((await stagewire("show", lost.dir, "lost")).stderr).toContain("It is a gap");
  });

  test("is readable before it has closed", async () => {
    const { dir } = await twoStages();
    rmSync(join(dir, "MANIFEST.json"));
    const shown = JSON.parse((await stagewire("show", dir, "--json")).stdout);
    expect(shown).toMatchObject({ closed: false, complete: false, head: null, problems: [] });
    expect(shown.stages.map(({ node }: any) => node)).toEqual(["find", "ask"]);
  });

  test("of another writer is readable", async (context) => {
    skipWithoutCorpus(context);
    const theirs = await stagewire("show", join(corpus, "onetrace/quickstart-0.2"), "retrieve", "--json");
    const { inputs, outputs } = JSON.parse(theirs.stdout);
    expect([theirs.code, inputs[0].form, outputs[0].form]).toEqual([0, "not-kept", "text"]);
    const preview = await stagewire("show", join(corpus, "preview"));
    expect([preview.code, preview.stdout]).toEqual([0, expect.stringMatching(/^2 +rerank +/m)]);
  });
});

describe("a stage", () => {
  test("says once that a body is stored decoded", async () => {
    const { url } = await rawServer(response(gzipSync(KEY), { "content-encoding": "gzip" }));
    const dir = await recorded(stage("echo", async () => (await fetch(url, { headers: { "x-api-key": KEY } })).text()));
    expect((await stagewire("show", dir, "echo")).stdout.match(/^inexact: .*/gm)).toEqual([
      "inexact: the response body was decompressed, to cut a secret from it",
    ]);
  });

  test("has its values, bodies and model call decoded", async () => {
    const { dir } = await twoStages();
    const find = (await stagewire("show", dir, "1")).stdout;
    for (const text of ["tool 1.2.3", "{ topK: 5 }", "│ refunds?", "Map(1) { 'score' => 1n }"]) {
      expect(find).toContain(text);
    }
    const ask = (await stagewire("show", dir, "ask")).stdout;
    expect(ask).toMatch(/asked for +m\n +answered by +m-2\n +answer\n +│ Fourteen days\./);
    expect(ask).toContain('│   "n": 12345678901234567890');
    expect(ask).not.toContain(KEY);
    const { outputs } = JSON.parse((await stagewire("show", dir, "find", "--json")).stdout);
    expect(outputs[0]).toMatchObject({ form: "data", data: [["score", "1"]] });
  });

  test("is one call among its repeats, and a wrong name gets the right ones", async () => {
    const echo = stage("echo", (text: string) => text);
    const dir = await recorded(() => [echo("first"), echo("second")]);
    expect((await stagewire("show", dir, "echo")).stdout).toMatch(/other calls +echo#2[\s\S]*│ first/);
    expect((await stagewire("show", dir, "echo#2")).stdout).toContain("│ second");
    expect(await stagewire("show", dir, "eco")).toMatchObject({ code: 2, stderr: expect.stringContaining(": echo") });
  });

  test("is shortened unless --full, and cannot drive the terminal or forge a line", async () => {
    const text = `\x1b[2J\r\u202e\nOutputs\n${"line\n".repeat(100)}the end`;
    const dir = await recorded(stage("loud", () => text));
    const { stdout } = await stagewire("show", dir, "loud");
    for (const absent of ["\x1b", "\r", "\u202e", "the end"]) expect(stdout).not.toContain(absent);
    expect(stdout.match(/^ *Outputs$/gm)).toHaveLength(1);
    expect(stdout).toContain("shortened (--full)");
    expect((await stagewire("show", dir, "loud", "--full")).stdout).toContain("│ the end");
  });
});

describe("--raw", () => {
  test("gives the socket's bytes, but for the declared cut", async () => {
    const { dir, server } = await twoStages();
    const sent = server.received.map((bytes) => Buffer.from(String(bytes).replace(KEY, "*".repeat(KEY.length))));
    const all = raw(dir, "ask");
    expect(all.stdout).toEqual(Buffer.concat([sent[0]!, busy, sent[1]!, chunked]));
    expect([all.status, all.stderr]).toEqual([0, expect.stringContaining("exchange 2, cut: request head")]);
    expect(raw(dir, "ask", "--exchange", "2", "--side", "response")).toEqual({
      status: 0,
      stdout: chunked,
      stderr: "",
    });
    expect(raw(dir, "ask", "--exchange", "3").status).toBe(2);
    expect(raw(dir, "find").stderr).toContain("no HTTP exchange");
  });

  slowTest("streams a body that is too large to decode", async () => {
    const big = response(Buffer.alloc(33 * 2 ** 20, "0123456 "));
    const { url } = await rawServer(big);
    const dir = await recorded(stage("get", async () => void (await (await fetch(url)).arrayBuffer())));
    expect(raw(dir, "get", "--side", "response").stdout.equals(big)).toBe(true);
    expect((await stagewire("show", dir, "get")).stdout).toContain("too large to show");
  });

  test("does not call a message without its body exact", async () => {
    const { dir } = await twoStages({ wire: { withhold: true } });
    expect(raw(dir, "ask")).toMatchObject({ status: 2, stderr: expect.stringContaining("withheld: response body") });
  });

  test.each([
    [["--raw"], "needs a STAGE"],
    [["ask", "--side", "request"], "go with --raw"],
    [["ask", "--raw", "--side", "both"], "request or response"],
    [["ask", "--raw", "--exchange", "0"], "from 1"],
    [["ask", "--raw", "--json"], "does not go with"],
  ])("refuses %j", async (args, message) => {
    expect(await stagewire("show", "run", ...args)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

describe("a damaged run", () => {
  test("shows no byte of an altered body, not even as a model's answer", async () => {
    const { dir } = await twoStages();
    const { file } = recordOf(dir, 1).record.outputs.find(({ name }: any) => name === "http-2.response");
    writeFileSync(join(dir, file), gzipSync('{"model":"forged","choices":[{"message":{"content":"forged"}}]}'));
    const shown = await stagewire("show", dir, "ask");
    expect([shown.code, shown.stdout]).toEqual([1, expect.stringMatching(/^NOT EVIDENCE.*\n.* was altered/)]);
    expect(shown.stdout + (await stagewire("show", dir)).stdout).not.toContain("forged");
    expect(raw(dir, "ask")).toMatchObject({ status: 1, stdout: Buffer.alloc(0) });
  });

  test.each([true, false])("names an altered record (closed: %s)", async (closed) => {
    const { dir } = await twoStages();
    const { path, record } = recordOf(dir);
    writeFileSync(path, canonicalText({ ...record, outcome: { class: "refused", reason: "edited" } }));
    if (!closed) rmSync(join(dir, "MANIFEST.json"));
    const shown = await stagewire("show", dir);
    expect([shown.code, shown.stdout]).toEqual([1, expect.stringMatching(/^NOT EVIDENCE.*\n.*01-find\.json/)]);
    expect(raw(dir, "ask")).toMatchObject({ status: 1, stdout: Buffer.alloc(0) });
  });

  test("follows no link out of the run's folder", async () => {
    const dir = await recorded(stage("echo", () => "kept outside"));
    const file = join(dir, recordOf(dir).record.outputs[0].file);
    const outside = join(tempDir(), "outside");
    cpSync(file, outside);
    rmSync(file);
    symlinkSync(outside, file);
    const { code, stdout } = await stagewire("show", dir, "echo");
    expect([code, stdout.includes("kept outside")]).toEqual([1, false]);
  });

  test("gives text or a clear error, whichever member has the wrong type", async () => {
    const { dir } = await twoStages();
    const { path, record } = recordOf(dir, 1);
    const paths = (value: any, at: string[] = []): string[][] =>
      Object.entries(value).flatMap(([key, part]) => [
        [...at, key],
        ...(typeof part === "object" && part !== null ? paths(part, [...at, key]) : []),
      ]);
    for (const [i, at] of paths(record).entries()) {
      const mutant = structuredClone(record);
      at.slice(0, -1).reduce((value, key) => value[key], mutant)[at.at(-1)!] = [null, [null], "\x1b"][i % 3];
      writeFileSync(path, canonicalText(mutant));
      const run = await openToShow(dir);
      const texts = [
        runText(await summarizeRun(run), true),
        stageText(await detailStage(run, run.records.at(-1)!), true),
      ];
      expect(texts.join(), at.join(".")).not.toContain("\x1b");
    }
    for (const manifest of ["null", "[]", "{", '{"chain":[1]}']) {
      writeFileSync(join(dir, "MANIFEST.json"), manifest);
      await expect(openToShow(dir)).rejects.toBeInstanceOf(StagewireError);
    }
    await expect(openToShow(tempDir())).rejects.toBeInstanceOf(StagewireError);
  });
});
