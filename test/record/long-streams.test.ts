// Streams of objects that are longer than the recorder holds in memory.
import { describe, expect, it } from "vitest";
import { digestOf, stage } from "../../src/entry/record.js";
import { exec, root, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { allBytes, canary, record } from "./support.js";

const FILLER = "word ".repeat(20_000);
/** Enough for four batches. */
const rows = (row: (n: number) => object) => Array.from({ length: 40 }, (_, n) => ({ filler: FILLER, ...row(n) }));
const streaming = (items, options?) => () => [
  ...stage(
    "s",
    () =>
      (function* () {
        yield* items;
      })(),
    options,
  )(),
];

describe("a long stream of objects", () => {
  it.each([22, 40])("of %i items is the list that a short one would be", async (length) => {
    const items = rows((n) => ({ n, ...(n % 10 === 0 && { callback() {} }) })).slice(0, length);
    const recorded = await record(streaming(items));
    expect(recorded.entry("s", "items")).toMatchObject({
      digest: digestOf(items),
      placeholders: String(Math.ceil(length / 10)),
    });
  });

  it("loses a secret that lies split across any two items, and says where", async () => {
    const key = canary();
    const items = rows(() => ({ text: `${key.slice(9)} and ${key.slice(0, 9)}` })).map((row: any) => {
      const cyclic: any = {};
      return Object.assign(cyclic, { self: cyclic }, row);
    });
    const recorded = await record(streaming(items), { secrets: [key] });
    const text = (await recorded.read("s", "items")).map((row) => row.text).join("");
    expect(text).toBe(
      items
        .map((row) => row.text)
        .join("")
        .replaceAll(key, "*".repeat(key.length)),
    );
    expect(recorded.entry("s", "items").cuts).toHaveLength(78);
  });

  it("is withheld whole if a late item holds withheld data, and passes on what its label withholds", async () => {
    const [early, late] = ["patient.one@example.org", "patient.nine@example.org"];
    const recorded = await record(() => {
      stage("ask", (_) => {}, { inputs: [{ withhold: true }] })(late);
      streaming(rows((n) => ({ text: n === 35 ? late : "" })))();
      streaming(
        rows((n) => ({ to: n === 1 ? early : "" })),
        { output: { withhold: true } },
      )();
      stage("send", (_) => {})(`Dear ${early}`);
    });
    expect(recorded.record("s").stagewire.withheld).toMatchObject([{ name: "items" }]);
    expect(allBytes(recorded.dir)).not.toMatch(/patient|word word/);
  });

  slowTest("is recorded in a heap smaller than itself", async () => {
    const program = `import { run, stage } from "stagewire";
      const rows = stage("rows", function* () {
        for (let n = 0; n < 4000; n++) yield { text: Buffer.alloc(10_000, n + " ").toString() };
      });
      const { closed } = await run({ dir: process.argv[1], stages: [rows] }, () => { for (const _ of rows()); });
      console.log((await closed).complete);`;
    const flags = ["--max-old-space-size=32", "--input-type=module"];
    expect(await exec(process.execPath, [...flags, "-e", program, tempDir()], { cwd: root })).toMatchObject({
      stdout: "true\n",
    });
  });
});
