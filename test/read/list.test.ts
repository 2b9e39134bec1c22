import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { listRuns } from "../../src/entry/audit.js";
import { Refusal, run, stage } from "../../src/entry/record.js";
import { erase, seal } from "../../src/entry/store.js";
import { record, storeOf } from "../manage/support.js";
import { stagewire, tempDir } from "../support/project.js";

const dir = mkdtempSync(join(tmpdir(), "stagewire-"));
afterAll(() => rmSync(dir, { recursive: true }));

beforeAll(async () => {
  const server = createServer((request, response) => {
    request
      .resume()
      .on("end", () => response.setHeader("content-type", "application/json").end('{"model":"m-1-0613","choices":[]}'));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1/chat/completions`;
  const ask = stage("ask", async () => {
    const body = JSON.stringify({ model: "m-1", messages: [] });
    return (await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body })).json();
  });
  const guard = stage("guard", (error: Error) => Promise.reject(error));
  async function on(day: string, id: string, error?: Error) {
    vi.setSystemTime(`2026-03-${day}T12:00:00Z`);
    const { closed } = await run({ dir, id, stages: [ask], optional: [guard] }, async () => {
      await ask();
      if (error) await guard(error).catch(() => {});
    });
    await closed;
  }
  vi.useFakeTimers({ toFake: ["Date"] });
  await on("01", "fine");
  await on("02", "refused", new Refusal("no"));
  for (const id of ["erased", "deleted"]) await record(dir, id);
  await seal(dir);
  await on("03", "failed", new Error("boom"));
  vi.setSystemTime("2026-03-04T12:00:00Z");
  for (const id of ["open", "torn"]) await record(dir, id);
  vi.useRealTimers();
  server.close().closeAllConnections();

  await erase(dir, { ids: ["erased"], reason: '=HYPERLINK("x"), please' });
  rmSync(join(dir, "deleted"), { recursive: true });
  rmSync(join(dir, "open/MANIFEST.json"));
  writeFileSync(join(dir, "torn/MANIFEST.json"), "{");
  mkdirSync(join(dir, "stray"));
});

test("every run is listed with its state, oldest first", async () => {
  const { runs } = JSON.parse((await stagewire("ls", dir, "--json")).stdout);
  expect(runs.map(({ id, state, outcome, batch }) => [id, state, outcome, batch])).toEqual([
    ["fine", "sealed", "ok", 1],
    ["refused", "sealed", "refused", 1],
    ["failed", "unsealed", "error", null],
    ["open", "unclosed", null, null],
    ["deleted", "deleted", null, 1],
    ["erased", "erased", null, 1],
    ["torn", "unreadable", null, null],
  ]);
  expect(runs[1]).toMatchObject({
    started: expect.stringMatching(/^2026-03-02T12:00:00/),
    records: 2,
    stages: ["ask", "guard"],
    models: ["m-1", "m-1-0613"],
  });
});

test.each([
  [{ since: new Date("2026-03-02"), until: new Date("2026-03-04") }, ["refused", "failed"]],
  [{ stage: "Guard" }, ["refused", "failed"]],
  [{ outcome: "error" }, ["failed"]],
  [{ outcome: "ok" }, ["fine"]],
  [{ stage: "ask", outcome: "error" }, []],
  [{ stage: "ask", outcome: "ok" }, ["fine", "refused", "failed"]],
  [{ model: "M-1" }, ["fine", "refused", "failed"]],
  [{ model: "m-1-0613", until: new Date("2026-03-02") }, ["fine"]],
  [{ model: "m" }, []],
] as const)("the filter %j gives %j, and the run that it cannot rule out", async (filter, ids) => {
  expect((await listRuns(dir, filter)).map(({ id }) => id)).toEqual([...ids, "torn"]);
});

test("the command filters, and prints a table", async () => {
  const { stdout } = await stagewire("ls", dir, "--state", "Sealed", "--since", "2026-03-02", "--model", "m-1");
  expect(stdout).toBe(
    [
      "RUN      STARTED               STATE   OUTCOME  COMPLETE  STAGES      MODELS",
      "refused  2026-03-02T12:00:00Z  sealed  refused  yes       ask, guard  m-1, m-1-0613",
      "",
      "1 run\n",
    ].join("\n"),
  );
});

test("CSV quotes text and defuses formulas", async () => {
  const [header, row] = (await stagewire("ls", dir, "--csv", "--state", "erased")).stdout.split("\n");
  expect(header).toBe("id,state,started,ended,outcome,records,stages,models,head,batch,note,complete");
  expect(row).toMatch(/^erased,erased,,,,0,,,sha256:\w{64},1,"'=HYPERLINK\(""x""\), please",$/);
});

test("recorded text cannot drive the terminal, and a run with no record yet is unclosed", async () => {
  const store = await storeOf("a");
  writeFileSync(join(store, "a/MANIFEST.json"), "\x1b[2J");
  mkdirSync(join(store, "b"));
  writeFileSync(join(store, "b/OPEN.jsonl"), "");
  const { stdout } = await stagewire("ls", store);
  expect(stdout).toMatch(/a +unreadable.*\nb +unclosed/);
  expect(stdout).not.toContain("\x1b");
});

test("an empty store says so, and bad flags name what they take", async () => {
  expect(await stagewire("ls", tempDir())).toMatchObject({ code: 0, stdout: "No runs.\n" });
  expect(await stagewire("ls", dir, "--outcome", "bad")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("error, refused, ok"),
  });
});
