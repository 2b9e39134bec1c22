// From evaluations.md.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { stage } from "stagewire";
import { evaluate } from "stagewire/prml";
import { json, stagewire } from "./command.mjs";

const sums = "2+2,4\n3+4,7\n";
writeFileSync("sums.csv", sums);
writeFileSync(
  "claim.yaml",
  `version: prml/0.1
claim_id: 019b6a2e-4c00-7a11-9d3e-5f0c7b1e8a42
created_at: '2026-12-01T09:00:00Z'
metric: accuracy
comparator: '>='
threshold: 0.9
dataset:
  id: sums
  hash: '${hash("sha256", sums)}'
seed: 42
producer:
  id: example.org
`,
);
stagewire("prml lock claim.yaml");

const answer = stage("answer", async (sum) => Number(sum[0]) + Number(sum[2]));
const options = { dir: "evaluations", dataset: "sums.csv", stages: [answer] };
const { verdict } = await evaluate("claim.yaml", options, async () => ((await answer("2+2")) === 4 ? 1 : 0));
assert.equal(verdict, "pass");
assert.equal(json("prml verify claim.yaml --run evaluations/* --dataset sums.csv").result, "pass");
assert.equal(json("prml verify claim.yaml --observed 0.5", 10).result, "fail");
stagewire(`prml verify claim.yaml --observed 1 --expected-hash ${"0".repeat(64)}`, 3);
