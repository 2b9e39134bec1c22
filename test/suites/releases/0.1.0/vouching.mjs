// From signing.md and anchors.md.
import assert from "node:assert/strict";
import { anchor } from "stagewire/anchor";
import { stagewire } from "./command.mjs";
import { record } from "./pipeline.mjs";

await record("a");
stagewire("keygen keys/2026.pem --trust trust.json --label pipeline-2026");
stagewire("sign runs/a --key keys/2026.pem");
await record("b", "Shipping", { sign: "keys/2026.pem" });
stagewire("keygen keys/2027.pem --trust trust.json --label pipeline-2027 --retire pipeline-2026");
for (const id of ["a", "b"]) stagewire(`verify runs/${id} --trust trust.json --require signed`);

stagewire("review runs/a");
stagewire("verify runs/a --require anchored", 1);
stagewire('anchor runs/a --tsa "$TSA_URL" --timeout 120');
stagewire('verify runs/a --tsa-root "$TSA_ROOT" --clock-tolerance 300 --require anchored');
stagewire('anchor runs/a --calendar "$CALENDAR_URL" --git "$GIT_REMOTE" --git-branch anchors');
stagewire('upgrade runs/a --calendar "$CALENDAR_URL"');

stagewire("seal runs");
stagewire('anchor runs --rekor "$REKOR_URL"');
stagewire('verify runs --sigstore-root "$SIGSTORE_ROOT" --require anchored');
const { anchors } = await anchor("runs", { tsa: process.env.TSA_URL });
assert.deepEqual(
  anchors.map(({ status }) => status === "failed"),
  [false],
);

await record("leak", "ada@example.org");
stagewire("review runs/leak", 1);
stagewire("review runs/leak --accept all");
