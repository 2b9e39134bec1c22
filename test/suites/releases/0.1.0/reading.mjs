// From reading-runs.md, verifying.md, fleets.md and reliability.md.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { FORMATS } from "stagewire";
import { canonicalize, checkInclusion, digest, merkleRoot, proveInclusion, verify } from "stagewire/verify";
import { hasMembers, json, stagewire } from "./command.mjs";
import { record } from "./pipeline.mjs";

const { head } = await record("a");
assert.deepEqual(json("--version").reads, FORMATS.reads);

const shown = json("show runs/a");
hasMembers(shown, "id head closed complete cites missing gaps boundaries outsideCalls lateSecrets stages problems");
hasMembers(shown.stages[0], "index node badge outcome trust started ended exchanges notes");
assert.deepEqual(
  shown.stages.slice(0, 2).map(({ badge }) => badge),
  ["RECEIPT", "DECLARED"],
);
const generate = json("show runs/a generate");
hasMembers(generate, "run file digest instrument after otherCalls boundaries inputs outputs assertions problems");
hasMembers(generate.inputs[0], "name role trust digest bytes mediaType file form");
const [exchange] = generate.exchanges;
hasMembers(exchange, "number method url status state request response");
const { api, requestedModel, answeringModel, text, finishReason, usage } = exchange.modelCall;
assert.deepEqual(
  [api, requestedModel, answeringModel, text, finishReason, usage.input, usage.output, exchange.status],
  ["openai-chat", "gpt-4.1", "gpt-4.1", "In 14 days.", "stop", 20, 6, "200"],
);
assert.match(stagewire("show runs/a generate --raw --exchange 1 --side response"), /^HTTP\/1\.1 200/);
stagewire("show runs/a no-such-stage", 2);

const filters = "--since 7d --until 2999-01-01 --stage generate --model GPT-4.1 --outcome ok --state unsealed";
const { runs } = json(`ls runs ${filters}`);
assert.deepEqual([runs.length, runs[0].id, runs[0].head], [1, "a", head]);
hasMembers(runs[0], "state started ended outcome records stages models");
assert.match(stagewire("ls runs --csv"), /id,state,started,ended,outcome,/);
stagewire("recover runs/a --force");

const report = await verify("runs/a", { require: ["complete"] });
assert.deepEqual([report.summary.result, report.run.head, report.run.complete], ["PASS", head, true]);
assert.deepEqual(json("verify runs/a --require complete").summary, report.summary);
stagewire("verify runs/a --verbose --require signed", 1);
stagewire("verify nowhere", 2);
appendFileSync(`runs/a/${generate.inputs[0].file}`, "!");
hasMembers(
  json("verify runs/a", 1).rows.find(({ result }) => result === "FAIL"),
  "code subject detail",
);
stagewire("show runs/a generate", 1);

const bytes = canonicalize({ score: "0.5" });
const leaves = [digest(bytes), digest({ score: "0.7" })];
assert.equal(checkInclusion(digest(bytes), proveInclusion(leaves, 0), merkleRoot(leaves)), true);
assert.throws(() => canonicalize({ score: 0.5 }));
