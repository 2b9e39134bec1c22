// From recording.md, stages.md, secrets.md, packed-runs.md and reading-runs.md.
import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import { bind, current, run, stage } from "stagewire";
import { openRun, Placeholder } from "stagewire/read";

const answer = stage("answer", (question) => new Map([[question, new Date(0)]]));
const greet = stage("greet", (surname) => {
  current().secret(surname);
  return `Dear Dr ${surname}, we have 000-12-3456 on file.`;
});
const hidden = stage("hidden", () => "a diagnosis", { output: { withhold: true } });
const approve = stage("approve", () => assert.fail("Refund?"), { isRefusal: (thrown) => thrown.message === "Refund?" });
const job = stage("job", () => {
  const release = current().hold();
  setTimeout(() => release.fail(new Error("lost")));
  return {};
});

const shared = new EventEmitter();
const options = { id: "first", input: "Refunds?", packed: true, secrets: [/\b\d{3}-\d{2}-\d{4}\b/] };
const running = run({ ...options, stages: [answer, greet, hidden, approve, job] }, (question) => {
  assert.equal(current().runId, "first");
  greet("Zyx");
  hidden();
  assert.throws(approve);
  job();
  return new Promise((resolve) =>
    shared.once(
      "ready",
      bind(() => resolve(answer(question))),
    ),
  );
});
shared.emit("ready");
await (await running).closed;
assert.ok(existsSync("runs/first.tar.br"));

const opened = await openRun("runs/first");
const call = (node) => opened.stages.find((each) => each.node === node);
assert.deepEqual([opened.id, await opened.input()], ["first", "Refunds?"]);
assert.deepEqual(await call("answer").args(), ["Refunds?"]);
assert.deepEqual(await call("answer").result(), new Map([["Refunds?", new Date(0)]]));
assert.equal(await call("greet").result(), "Dear Dr ***, we have *********** on file.");
assert.ok((await call("hidden").result()) instanceof Placeholder);
assert.deepEqual([call("approve").outcome, call("job").outcome], ["refused", "error"]);
await assert.rejects(openRun("runs/nowhere"), { code: /^(no-run|no-store|bad-location)$/ });
