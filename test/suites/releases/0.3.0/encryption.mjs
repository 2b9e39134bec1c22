// From secrets.md. The environment names two identity files and their recipients.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { run, stage } from "stagewire";
import { openRun, withKeys } from "stagewire/read";
import { json, stagewire } from "./command.mjs";

const { IDENTITY, RECIPIENT, NEXT_IDENTITY, NEXT_RECIPIENT } = process.env;
const answer = stage("answer", (question) => question.length);
for (const id of ["first", "second"]) {
  await (await run({ dir: "vault", id, input: "why?", stages: [answer], encrypt: { to: [RECIPIENT] } }, answer)).closed;
}
assert.ok(existsSync("vault/first.tar.br.age") && existsSync("vault/_keys/first.key"));

stagewire("verify vault", 2);
stagewire(`verify vault --identity ${IDENTITY}`);
const first = await withKeys({ identity: IDENTITY }, () => openRun("vault/first"));
assert.deepEqual([await first.input(), await first.output()], ["why?", 4]);

assert.equal(json("push vault shared --keys keys").pushed.length, 2);
stagewire(`verify shared --keys keys --identity ${IDENTITY}`);

stagewire(`rekey vault --identity ${IDENTITY} --to ${NEXT_RECIPIENT}`);
stagewire(`verify vault --identity ${IDENTITY}`, 2);
process.env.STAGEWIRE_IDENTITY = NEXT_IDENTITY;
stagewire("show vault/first");
stagewire("erase vault/second --reason asked");
assert.ok(!existsSync("vault/_keys/second.key"));
stagewire("verify vault");
