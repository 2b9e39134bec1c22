// Has one contender answer some questions, and checks that it kept them and their answers.
import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { assertVerifies, runsIn } from "./checks.js";
import { assertKept, markOf, marksIn, textUnder } from "./payloads.js";
import { prose, seeded } from "./services.js";

const random = seeded("questions");
let asked = 0;

export async function sampleService({ processes, server, dir: parent }, task, { name, runs, ...options }) {
  const dir = mkdtempSync(join(parent, `${name}-`));
  const numbers = Array.from({ length: runs }, () => asked++);
  const questions = numbers.map((number) => `${prose(random, 10)} ${markOf("in", number)}`);
  const costs = await processes.ask(name, task, { name, dir, questions, ...options });
  if (name === "bare") return costs;
  if (options.encrypt) {
    for (const run of runsIn(dir).filter((path) => path.endsWith(".age"))) await assertVerifies(run);
    assert.equal(runsIn(join(dir, "_keys")).length, runs);
    return costs;
  }

  const isOurs = name === "stagewire" || name === "packed" || name === "no-floor";
  const given = numbers.flatMap((number) => [markOf("in", number), markOf("out", number)]);
  assertKept(name, isOurs ? marksIn(textUnder(dir)) : server.takeExported(), given);
  if (isOurs) await assertVerifies(runsIn(dir)[0]);
  return { ...costs, dir };
}
