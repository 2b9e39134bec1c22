// From diff.md and replay.md.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { run } from "stagewire";
import { diff, ReplayError, rederive, replay } from "stagewire/replay";
import { hasMembers, json, stagewire } from "./command.mjs";
import pipeline, { record } from "./pipeline.mjs";
import words from "./words.mjs";

for (const id of ["words", "again"]) await (await run({ id, input: "refunds take five days" }, words)).closed;
stagewire("diff runs/words runs/again --all", 1);
stagewire("diff runs/words runs/again --ignore score:luck");
hasMembers(await diff("runs/words", "runs/again"), "first stages summary");

hasMembers(json("rederive runs/words --module words.mjs", 1), "run rows summary");
// This was 1. The changelog gives the step: a value that differs in every replay is NOT RUN.
stagewire("replay runs/words --module words.mjs", 2);
stagewire("replay runs/words --module words.mjs --ignore luck");
assert.equal((await rederive("runs/words", "words.mjs")).summary.result, "FAIL");
assert.equal((await replay("runs/words", "words.mjs", { ignore: ["luck"] })).value.words, 4);

await record("incident");
const { value, summary } = await replay("runs/incident", pipeline);
assert.deepEqual([value, summary.result], ["In 14 days.", "PASS"]);
rmSync("runs/again/artifacts", { recursive: true });
await assert.rejects(diff("runs/words", "runs/again"), ReplayError);
