import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  answer,
  callStage,
  chunkStage,
  claimStage,
  everything,
  load,
  setStage,
} from "../../../scripts/vectors/chains.js";
import { readFiles } from "../../../scripts/vectors/files.js";
import { forge } from "../../../scripts/vectors/forge.js";
import { REASON_CODES } from "../../../src/entry/verify.js";
import { root } from "../../support/project.js";
import { sampleOf } from "../../support/slow.js";
import { check, pathsOf, setting } from "../support.js";

// STAGEWIRE_FUZZ=20 runs twenty times as many cases, with that seed.
const effort = Number(process.env.STAGEWIRE_FUZZ ?? 1);

function expectWellFormed({ rows }) {
  const odd = rows.filter(({ result, code }) => (result === "PASS" ? code !== undefined : !(code in REASON_CODES)));
  expect(odd).toEqual([]);
}

const recorded = () => readFiles(join(root, "vectors/0.1.0/store/query"));

test.each([
  ["each byte of a run built by hand", everything, 1],
  ["every seventh byte of a recorded run", recorded, 7],
])(
  "a one-byte change to a record, an artifact or a kept file fails the run: %s",
  async (_, make, stride) => {
    const files = new Map(
      [...make()].filter(([path]) => !path.startsWith("anchors/") && !path.startsWith("signatures/")),
    );
    expect((await check(files)).summary.result).toBe("PASS");
    const missed: string[] = [];
    for (const [path, bytes] of files) {
      if (path === "MANIFEST.json") continue;
      const masks = fc.sample(fc.integer({ min: 1, max: 255 }), { seed: effort, numRuns: bytes.length * effort });
      for (const [i, mask] of sampleOf(
        [...masks.entries()].filter(([i]) => i % stride === 0),
        23,
      )) {
        const at = i % bytes.length;
        const report = await check(new Map(files).set(path, bytes.with(at, bytes[at] ^ mask)));
        if (report.summary.result !== "FAIL") missed.push(`${path} at ${at} ^ ${mask}`);
      }
    }
    expect(missed).toEqual([]);
  },
  120_000 * effort,
);

const STRANGE = [
  undefined,
  null,
  true,
  "",
  "__proto__",
  "9".repeat(16),
  [],
  [null],
  {},
  { toString: null, length: "1" },
];

const STAGES = {
  edges: { ...answer, from: ["load"], gaps: [{ stage: "load", reason: "lost", node: "load#2" }] },
  chunks: chunkStage(),
  set: setStage(),
  claims: claimStage(),
  exchange: callStage(),
};

test.each(Object.entries(STAGES))(
  "a whole chain with any wrong type in a record of %s gets a report",
  async (_, stage) => {
    const stored = [...forge([load, stage])].find(([path]) => path.startsWith("receipts/02"))[1];
    for (const path of sampleOf([...pathsOf(JSON.parse(stored))], 5)) {
      for (const value of STRANGE) {
        const edit = (record) => [stage.edit?.(record), setting(path, value)(record)];
        expectWellFormed(await check(forge([load, { ...structuredClone({ ...stage, edit: undefined }), edit }])));
      }
    }
  },
);

test.each(["chunks", "set", "claims"])("any wrong type in a document of %s gets a report", async (name) => {
  const stage = STAGES[name];
  for (const path of sampleOf([...pathsOf(stage.outputs[0].data)], 3)) {
    for (const value of STRANGE) {
      const outputs = structuredClone(stage.outputs);
      setting(path, value)(outputs[0].data);
      expectWellFormed(await check(forge([{ ...stage, outputs }])));
    }
  }
});

test("a run of ours passes with no wrong type in its manifest, apart from the anchor's free text", async () => {
  const stages = [load, STAGES.edges];
  const passed = new Set();
  for (const path of pathsOf(JSON.parse(forge(stages).get("MANIFEST.json")))) {
    for (const value of STRANGE) {
      const report = await check(
        forge(stages, { manifest: (m) => setting(path, value)(Object.assign(m, structuredClone(m))) }),
      );
      expectWellFormed(report);
      if (report.summary.result === "PASS") passed.add(path.join("."));
    }
  }
  expect([...passed]).toEqual(["anchor.reason"]);
});
