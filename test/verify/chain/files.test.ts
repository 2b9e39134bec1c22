import { expect, test, vi } from "vitest";
import { memoryReader } from "../../../src/entry/verify.js";
import { digestBytes } from "../../../src/format/digest.js";
import { FileCheck } from "../../../src/verify/chain/files.js";
import { Findings } from "../../../src/verify/chain/findings.js";

const large = new Uint8Array(17 * 2 ** 20);
const truth = { digest: digestBytes(large), bytes: String(large.length) };
const lie = (n: number) => ({ ...truth, digest: digestBytes(Uint8Array.of(n)) });

function filesOf(content: Record<string, Uint8Array>) {
  const reader = memoryReader(new Map(Object.entries(content)));
  const spies = [vi.spyOn(reader, "read"), vi.spyOn(reader, "digest")];
  const findings = new Findings();
  const reads = () => spies.reduce((sum, spy) => sum + spy.mock.calls.length, 0);
  return { files: new FileCheck(reader, false, findings), reads, codes: () => findings.rows.map(({ code }) => code) };
}

test("a large file is hashed once, whatever is stated of it", async () => {
  const { files, reads, codes } = filesOf({ large });
  const statements = [truth, lie(1), { ...truth, recipe: "R2" }, lie(2), { ...truth, bytes: "1" }, lie(1), truth];
  const verdicts = [];
  for (const stated of statements) verdicts.push(await files.check("large", stated));
  expect(verdicts).toEqual([true, false, true, false, false, false, true]);
  expect(reads()).toBe(1);
  expect(codes()).toEqual(["artifact-changed", "artifact-too-large", "artifact-changed", "artifact-changed"]);
});

test("a large parent is read once for records in a row", async () => {
  const { files, reads } = filesOf({ large });
  for (let turn = 0; turn < 3; turn++)
    expect((await files.content("spans", "large", truth))?.length).toBe(large.length);
  expect(reads()).toBe(1);
});

test("an altered or missing file fails once, however many entries name it", async () => {
  const { files, codes } = filesOf({ altered: Buffer.from("b") });
  const stated = { digest: digestBytes(Buffer.from("a")), bytes: "1" };
  for (const file of ["altered", "gone"]) {
    for (const recipe of ["R1", "R2", "R4", "R1"]) expect(await files.check(file, { ...stated, recipe })).toBe(false);
  }
  expect(codes()).toEqual(["artifact-changed", "missing-file"]);
});

test("a form is checked even if an earlier entry stated none", async () => {
  const text = Buffer.from("a\r\n");
  const { files, codes } = filesOf({ text });
  for (const recipe of ["R1", "R2", "R1", "R2"])
    await files.check("text", { digest: digestBytes(text), bytes: "3", recipe });
  expect(codes()).toEqual(["wrong-recipe"]);
});
