// Each file is past a limit, or large, and the command has a heap far smaller than it.
import { createHash } from "node:crypto";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { load } from "../../scripts/vectors/chains.js";
import { writeFiles } from "../../scripts/vectors/files.js";
import { altered, forge } from "../../scripts/vectors/forge.js";
import { LIMITS } from "../../src/format/limits.js";
import { cli, exec, tempDir } from "../support/project.js";
import { sampleOf, slowTest } from "../support/slow.js";
import { check, codes } from "./support.js";

const MiB = 2 ** 20;
const RECORD = "receipts/01-load.json";
const ARTIFACT = "artifacts/01-load/text";
const PEAK = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";

async function verifyCapped(files, grown?: [path: string, bytes: number]) {
  const dir = writeFiles(tempDir(), files);
  if (grown) truncateSync(join(dir, grown[0]), grown[1]);
  const { stdout, stderr } = await exec(process.execPath, [
    "--max-old-space-size=48",
    "--import",
    PEAK,
    cli,
    "verify",
    dir,
    "--json",
  ]);
  // Buffers lie outside the heap, so the peak of the whole process is held too.
  expect(Number(stderr) / 1024).toBeLessThan(200);
  return JSON.parse(stdout);
}

test.each([
  ["a record", RECORD, LIMITS.recordBytes + 1, "too-large"],
  ["a manifest", "MANIFEST.json", LIMITS.manifestBytes + 1, "too-large"],
  ["a terabyte in place of a small artifact", ARTIFACT, 2 ** 40, "artifact-changed"],
])("refuses %s by its size alone", async (_, path, bytes, code) => {
  expect(codes(await verifyCapped(forge([load]), [path, bytes]))).toEqual([code]);
});

test.each(
  sampleOf(
    [
      ["30 million open lists", "[", 30e6, "too-deep"],
      ["9 million empty objects", "{},", 9e6, "too-large"],
      ["17 million empty strings", '"",', 17e6, "too-large"],
    ],
    3,
  ),
)("refuses a record of %s without parsing it", async (_, part, times, code) => {
  const files = altered(forge([load]), { [RECORD]: `[${part.repeat(times)}""]` });
  expect(codes(await verifyCapped(files))).toContain(code);
});

slowTest("hashes an artifact of 512 MiB in flat memory", async () => {
  const hash = createHash("sha256");
  for (let i = 0; i < 512; i++) hash.update(Buffer.alloc(MiB));
  const output = {
    name: "text",
    data: Buffer.alloc(0),
    bytes: String(512 * MiB),
    digest: `sha256:${hash.digest("hex")}`,
  };
  const report = await verifyCapped(forge([{ name: "load", outputs: [output] }]), [ARTIFACT, 512 * MiB]);
  expect(report.summary.result).toBe("PASS");
});

slowTest("refuses a run with too many records before reading one", async () => {
  const manifest = (one) => Object.assign(one, { chain: Array(LIMITS.recordsInRun + 1).fill(one.chain[0]) });
  const files = forge([load]);
  const report = await check(
    files.set("MANIFEST.json", Buffer.from(JSON.stringify(manifest(JSON.parse(files.get("MANIFEST.json")))))),
  );
  expect(report.rows).toMatchObject([{ code: "too-large" }]);
});

test("refuses spans that would take hours to hash", async () => {
  const parent = { name: "text", data: "a".repeat(4 * MiB) };
  const digest = `sha256:${createHash("sha256").update(parent.data).digest("hex")}`;
  const chunks = Array.from({ length: 20_000 }, (_, i) => ({
    parent: digest,
    digest,
    start: "0",
    end: String(4 * MiB),
    sequence: String(i),
  }));
  const outputs = [{ name: "chunks", role: "chunks", data: { unit: "utf8-byte", recipe: "R3", chunks } }];
  const report = await check(forge([{ name: "chunk", inputs: [parent], outputs }]));
  expect(report.summary.result).toBe("NOT-RUN");
  expect(codes(report, "NOT-RUN")).toContain("too-large");
});
