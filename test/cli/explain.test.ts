import { join } from "node:path";
import { expect, test } from "vitest";
import { answer, load } from "../../scripts/vectors/chains.js";
import { writeFiles } from "../../scripts/vectors/files.js";
import { altered, forge } from "../../scripts/vectors/forge.js";
import { REASON_CODES } from "../../src/entry/verify.js";
import { GAP_CODES } from "../../src/format/index.js";
import { REDERIVE_CODES, REPLAY_CODES } from "../../src/replay/index.js";
import { stagewire, tempDir } from "../support/project.js";

const verifyChanged = (changes: object) =>
  stagewire("verify", writeFiles(join(tempDir(), "run"), altered(forge([load, answer]), changes)));

test("with no code, it lists each code of each kind with its meaning", async () => {
  const { codes } = JSON.parse((await stagewire("explain", "--json")).stdout);
  const listed = {};
  for (const { kind, code, meaning } of codes) listed[kind] = { ...listed[kind], [code]: meaning };
  expect(listed).toEqual({ verify: REASON_CODES, gap: GAP_CODES, replay: REPLAY_CODES, rederive: REDERIVE_CODES });
  expect((await stagewire("explain")).stdout.match(/^ {2}\S+ {2,}\S.*\.$/gm)).toHaveLength(codes.length);
});

test("a FAIL names the command that explains its code, and that command works", async () => {
  const code = "artifact-changed";
  const { stdout } = await verifyChanged({ "artifacts/01-load/text": "other" });
  const [, named] = stdout.match(/stagewire explain (\S+)$/m);
  expect(named).toBe(code);
  expect(await stagewire("explain", named)).toEqual({
    code: 0,
    stdout: `In a row of verify:\n  ${code}  ${REASON_CODES[code]}\n`,
    stderr: "",
  });
});

test("NOT VERIFIED has the hint too, and a PASS has none", async () => {
  expect((await verifyChanged({ "MANIFEST.json": null })).stdout).toMatch(/stagewire explain CODE$/m);
  expect((await verifyChanged({})).stdout).not.toContain("explain");
});

test("a code is found as it was pasted or typed, and in each kind that has it", async () => {
  const { stdout } = await stagewire("explain", "[policy-nevercopied]", "Never-Ended", "--json");
  expect(JSON.parse(stdout).codes.map(({ kind, code }) => `${kind} ${code}`)).toEqual([
    "verify policy-neverCopied",
    "gap never-ended",
    "replay never-ended",
  ]);
});

test.for(["unsigend", "constructor", ""])("%j is refused, with the way to the list", async (name) => {
  expect(await stagewire("explain", "unsigned", name)).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/is no reason code or gap code.*`stagewire explain` lists/),
  });
});
