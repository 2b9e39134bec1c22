import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { exportRuns } from "../../src/entry/audit.js";
import { current, Refusal, stage } from "../../src/entry/record.js";
import { verify } from "../../src/entry/verify.js";
import { grep } from "../../src/read/grep.js";
import { locateRun } from "../../src/read/locate.js";
import { readRun } from "../../src/read/run.js";
import { RunFiles } from "../../src/record/chain/run-files.js";
import { tempDir } from "../support/project.js";
import { allBytes, canary, record } from "./support.js";

const PROMPT = "Am I HIV positive, given these results?";
const fail = (error) => stage("ask", () => Promise.reject(error))();
const read = async (dir) => readRun((await locateRun(dir)).files);

test.each([
  ["a quotation", () => stage("ask", JSON.parse)(PROMPT)],
  ["a cause", () => fail(new Error("no", { cause: new Error(PROMPT) }))],
  ["a refusal", () => fail(new Refusal(PROMPT))],
  ["the run's own error", () => Promise.reject(new Error(PROMPT))],
])("a pack without content leaves out %s, which the run still holds", async (_, fn) => {
  const { dir } = await record(fn);
  const out = join(tempDir(), "pack.zip");
  await exportRuns([dir], { out, content: false });
  expect((await verify(out, { require: [] })).summary.result).toBe("PASS");
  expect(allBytes(join(dir, "receipts"))).not.toContain("HIV");
  expect(JSON.stringify((await read(dir)).records)).toContain("HIV");
  expect(await grep(await read(dir), "hiv")).toBe(true);
});

test("an error's text that is altered or gone fails, and a search does not pass it by", async () => {
  const recorded = await record(() => fail(new Error(PROMPT)));
  const file = join(recorded.dir, recorded.record("ask").stagewire.error_text.file);
  writeFileSync(file, readFileSync(file, "utf8").replaceAll("positive", "negative"));
  expect((await verify(recorded.dir, { require: [] })).summary.result).toBe("FAIL");
  expect((await read(recorded.dir)).problems).toEqual([expect.stringContaining("text of its error")]);
  rmSync(file);
  expect((await verify(recorded.dir, { require: ["artifacts"] })).summary.result).toBe("FAIL");
  expect(await grep(await read(recorded.dir), "hiv")).toBe("the error text of ask cannot be read");
});

test("a late secret is cut from an error's text", async () => {
  const key = canary();
  const recorded = await record(() => fail(new Error(`bad ${key}`)).catch(() => current().secret(key)));
  expect(recorded.record("ask").outcome.body).toBe(`bad ${"*".repeat(key.length)}`);
  expect(allBytes(recorded.dir)).not.toContain(key);
  expect(allBytes(join(recorded.dir, "receipts"))).not.toContain("bad *");
});

test.each([
  ["quotes a prompt", (text) => JSON.parse(text), true],
  ["repeats it", (text) => Promise.reject(new Error(`Cannot answer: ${text}`)), true],
  ["says only what went wrong", () => Promise.reject(new Error("The model is overloaded. Try again later.")), false],
])("an older run is refused only for a quotation, if its error %s", async (_, fn, isRefused) => {
  const inline = vi.spyOn(RunFiles.prototype, "keepErrorText").mockReturnValue();
  onTestFinished(() => inline.mockRestore());
  const { dir } = await record(() => stage("ask", fn)(PROMPT));
  const out = join(tempDir(), "pack.zip");
  const code = await exportRuns([dir], { out, content: false }).then(
    () => undefined,
    (error) => error.code,
  );
  expect([code, existsSync(out)]).toEqual(isRefused ? ["quotes-content", false] : [undefined, true]);
});
