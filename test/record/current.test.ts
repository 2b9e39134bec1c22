import { randomBytes } from "node:crypto";
import { readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { current, digestOf, stage } from "../../src/entry/record.js";
import { digestBytes } from "../../src/format/digest.js";
import { merkleRoot } from "../../src/format/merkle.js";
import { tempDir } from "../support/project.js";
import { record, warnings } from "./support.js";

const inStage = (fn: () => unknown, options?) =>
  record(() => stage("s", fn, { output: "operator-authored" })(), options);

describe("current()", () => {
  it("adds named inputs and outputs, and keeps their names apart", async () => {
    const recorded = await inStage(() => {
      current().input("receipt:fake", "x", "model-generated");
      current().output("result", 1);
      current().output("Result", 2);
      return 3;
    });
    expect(recorded.record("s").inputs).toMatchObject([{ name: "receipt-fake", trust_class: "model-generated" }]);
    expect(recorded.record("s").outputs.map(({ name, role }) => [name, role])).toEqual([
      ["result", "value"],
      ["Result-2", "value"],
      ["result-3", "result"],
    ]);
  });

  it("turns string indices into byte offsets of the stored text", async () => {
    const text = "\uFEFFé\r\n😀 end";
    const recorded = await inStage(() => {
      current().chunks("chunks", text, [
        { start: 0, end: 4 },
        { start: 4, end: 5 },
        { start: 7, end: 10 },
      ]);
      current().chunks("chunks", "other", [{ start: 0, end: 5 }]);
    });
    const { unit, chunks } = await recorded.read("s", "chunks");
    expect(unit).toBe("utf8-byte");
    expect(chunks).toMatchObject([
      { sequence: "0", start: "0", end: "3", digest: digestBytes("é\n"), parent: digestOf(text) },
      { sequence: "1", start: "3", end: "7", digest: digestBytes("😀"), widened: "true" },
      { sequence: "2", start: "8", end: "11", digest: digestBytes("end") },
      { sequence: "3", parent: digestOf("other") },
    ]);
  });

  it("uses an argument as a span's parent, rather than keeping it twice", async () => {
    const split = stage("s", (text) => current().chunks("chunks", text, [{ start: 0, end: 1 }]));
    expect((await record(() => split("abc"))).record("s").inputs.map(({ name }) => name)).toEqual(["arg0"]);
  });

  it.each([0, 3, 3000])("records a set of %i items with its Merkle root", async (size) => {
    const items = Array.from({ length: size }, (_, i) => (i % 2 ? { i } : `${i}`.padEnd(1000)));
    const recorded = await inStage(() => current().set("docs", items.values()));
    expect(recorded.entry("s", "docs").merkle).toMatchObject({
      root: merkleRoot(items.map(digestOf)),
      leaves: `${size}`,
    });
  });

  it("totals claims, zeros included", async () => {
    const recorded = await inStage(() =>
      current().claims([
        { text: "It is blue.", result: "supported", parent: "The sky is blue.", start: 4, end: 15 },
        { text: "It is far.", result: "couldn't-check", reason: "no source says" },
      ]),
    );
    expect(recorded.record("s").assertions.claim_totals).toEqual({
      supported: "1",
      contradicted: "0",
      "couldn't-check": "1",
    });
    expect((await recorded.read("s", "claims")).claims[0].span.digest).toBe(digestBytes("sky is blue"));
  });

  it("writes facts without numbers, and constants as strings", async () => {
    const recorded = await inStage(() =>
      current().assert({ n: 1.5, 10: [true], 2: new Date(0) }, { k: 3, list: ["a"] }),
    );
    expect(recorded.record("s").assertions).toMatchObject({
      n: "1.5",
      10: [true],
      2: "1970-01-01T00:00:00.000Z",
      constants: { k: "3", list: '["a"]', value_encoding: "stagewire-value/2" },
    });
  });

  it("streams files untouched, even if nobody awaits it", async () => {
    const path = `${tempDir()}/scan one.bin`;
    const bytes = randomBytes(3 * 2 ** 20 + 5);
    writeFileSync(path, bytes);
    const recorded = await inStage(() => {
      current().file(path);
      current().file(path, { name: "weights", keep: false });
      current().file(path, { as: "output" });
    });
    const [kept, weights] = recorded.record("s").inputs;
    expect(kept).toMatchObject({ name: "scan one.bin", recipe: "R1", digest: digestBytes(bytes) });
    expect(readFileSync(`${recorded.dir}/${kept.file}`).equals(bytes)).toBe(true);
    expect([weights.digest, weights.kept, weights.file]).toEqual([kept.digest, "false", undefined]);
    expect(recorded.record("s").outputs[0].name).toBe("scan-one.bin");
  });

  it.each([10, 2 ** 25])("keeps a file of %i bytes that is removed after a call that nobody awaits", async (size) => {
    const [path, bytes] = [`${tempDir()}/upload`, Buffer.alloc(size, "Refunds take 41 days. ")];
    writeFileSync(path, bytes);
    const recorded = await inStage(() => {
      current().file(path);
      rmSync(path);
    });
    expect(recorded.record("s").inputs[0].digest).toBe(digestBytes(bytes));
  });

  it("never records a later version of a file: it keeps a small one, and declares a large one", async () => {
    const path = `${tempDir()}/upload`;
    const overwritten = () => {
      current().file(path, { keep: false });
      writeFileSync(path, "14 days");
    };
    writeFileSync(path, "41 days");
    expect((await inStage(overwritten)).record("s").inputs[0].digest).toBe(digestBytes("41 days"));
    truncateSync(path, 2 ** 30);
    const large = await inStage(overwritten, { stages: ["s"] });
    expect(large.record("s").stagewire.not_recorded[0].reason).toMatch(/written while/);
    expect(large.closed.complete).toBe(false);
  });

  const misuses: [string, () => unknown, RegExp][] = [
    ["a span outside its text", () => current().chunks("c", "abc", [{ start: 1, end: 9 }]), /end <= 3/],
    ["a claim without its span", () => current().claims([{ text: "x", result: "supported" }]), /parent/],
    [
      "an unchecked claim without a reason",
      () => current().claims([{ text: "x", result: "couldn't-check" }]),
      /reason/,
    ],
    ["a reserved fact", () => current().assert({ undeclared: [] }), /recorder sets/],
    ["a set that is no iterable", () => current().set("s", 5 as any), /iterable/],
    ["a missing file that nobody awaits", () => void current().file("no-such-file"), /ENOENT/],
    ["a folder for a file", () => current().file("."), /not a regular file/],
    ["a missing file", () => current().file("no-such-file"), /ENOENT/],
  ];

  it.each(misuses)("fails the call on %s, or under fail-open declares it", async (_, misuse, message) => {
    expect((await inStage(misuse)).thrown).toMatchObject({
      code: expect.any(String),
      message: expect.stringMatching(message),
    });
    const open = await inStage(misuse, { policy: "fail-open", stages: ["s"] });
    expect(open.record("s").stagewire.not_recorded[0].reason).toMatch(message);
    expect([open.thrown, open.closed.complete]).toEqual([undefined, false]);
  });

  it("warns when it is used after its stage was recorded", async () => {
    const warned = warnings();
    const recorded = await record(() => stage("s", current)().output("late", 1));
    expect(recorded.entry("s", "late")).toBeUndefined();
    expect(await warned()).toMatchObject([{ code: "late-call" }]);
  });
});
