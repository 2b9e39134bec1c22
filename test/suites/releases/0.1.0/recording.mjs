// From recording.md, capture.md and secrets.md.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { current, digestOf, RecordError, Refusal, run, stage } from "stagewire";
import { json, stagewire } from "./command.mjs";

const text = "Refunds take five days. Shipping is free.";
writeFileSync("notes.txt", text);

const annotate = stage("annotate", (word) => {
  current().input("notes", text, "operator-authored");
  current().output("length", text.length);
  current().file("notes.txt", { keep: true });
  current().chunks("chunks", text, [{ start: 0, end: 23 }]);
  current().set("words", text.split(" "));
  current().claims([{ text: "Five days.", result: "supported", parent: text, start: 0, end: 23 }]);
  current().assert({ word }, { matching: "substring" });
  return text;
});
const job = stage("job", () => {
  const release = current().hold();
  setTimeout(() => release("done"));
  return {};
});
const letters = stage("letters", async function* () {
  yield* "ab";
});

const reported = [];
const options = { id: "a", stages: [annotate, job, letters], input: "Refunds", durable: true, closeTimeout: 60_000 };
const first = await run({ ...options, policy: "fail-closed", onClose: (each) => reported.push(each) }, async (word) => {
  job();
  for await (const letter of letters()) assert.match(letter, /[ab]/);
  return annotate(word);
});
const closed = await first.closed;
assert.deepEqual([first.value, first.id, closed.dir, closed.complete], [text, "a", first.dir, true]);
assert.equal(reported[0].head, closed.head);
stagewire("verify runs/a --require artifacts,complete");
assert.ok(json("show runs/a annotate").outputs.some(({ digest }) => digest === digestOf(text)));
assert.ok(json("show runs/a job").outputs.some(({ text }) => text === "done"));
assert.equal(annotate("outside a run"), text);

const query = stage("query", () => {
  current().from(closed);
  current().boundary("database", "its traffic is not captured");
  throw new Refusal("no evidence");
});
await run({ id: "b", stages: [query] }, () => assert.throws(query, Refusal)).then((each) => each.closed);
const refused = json("show runs/b");
assert.deepEqual([refused.complete, refused.cites[0].id, refused.stages[0].outcome.class], [false, "a", "refused"]);

const lookUp = stage("look-up", (email) => ({ email, plan: "basic" }), {
  inputs: [{ name: "email", trust: "externally-sourced", withhold: true }],
  output: { trust: "operator-authored", withhold: true },
});
const echo = stage("echo", (value) => value);
const personal = { id: "c", stages: [lookUp, echo], input: "someone@example.org", inputLabel: { withhold: true } };
const third = await run({ ...personal, secrets: ["licence-4711-0815"] }, (email) => [
  lookUp(email),
  echo("It is licence-4711-0815."),
]);
await third.closed;
assert.doesNotMatch(stagewire("show runs/c look-up --full"), /someone@/);
assert.match(stagewire("show runs/c echo"), /It is \*+\./);

const hasCode = (code) => (error) => error instanceof RecordError && error.code === code;
assert.throws(() => stage("a#b", () => {}), hasCode("bad-name"));
assert.throws(() => stage("a", () => {}, { rederivable: true }), hasCode("unpinned-receipt"));
assert.throws(() => stage("a", () => {}, { withold: true }), hasCode("bad-argument"));
await assert.rejects(async () => run({ id: "a" }, () => {}), hasCode("run-exists"));
await assert.rejects(async () => run({ strict: true }, () => echo(1)), hasCode("undeclared"));
