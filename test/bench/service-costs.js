// What `rag` and `agent` share: the cost of one request to a real service, under each contender.
import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { withKeys } from "stagewire/read";
import { assertVerifies, bytesOnDisk, runsIn } from "./checks.js";
import { assertKept, markOf, marksIn, textUnder } from "./payloads.js";
import { interleave, pairedRatio } from "./sampling.js";
import { prose, seeded } from "./services.js";
import { figure, times } from "./table.js";

const LABELS = {
  bare: "Not recorded",
  plain: "A plain recorder of the same bytes",
  packed: "stagewire, packed",
  encrypted: "stagewire, encrypted",
  folder: "stagewire, folder",
  langsmith: "LangSmith",
  langfuse: "Langfuse",
};

const random = seeded("questions");
let asked = 0;

export async function compareService(bench, { title, ...load }) {
  const identity = await generateX25519Identity();
  const encrypt = { to: [await identityToRecipient(identity)] };
  const schedule = { rounds: bench.size(11, 1), warmUp: bench.size(4, 0) };
  const all = await withKeys({ identity }, () =>
    interleave(Object.keys(LABELS), schedule, (name) =>
      sample(bench, { name, ...load, ...(name === "encrypted" && { encrypt }) }),
    ),
  );
  bench.show(title, [
    ["Contender", "CPU, ms", "Against bare", "Against the plain recorder", "On disk, KB"],
    ...Object.entries(all).map(([name, costs]) => [
      LABELS[name],
      figure(costs.cpu),
      times(pairedRatio(costs, all.bare, "cpu")),
      times(pairedRatio(costs, all.plain, "cpu")),
      costs.bytes > 0 ? figure(costs.bytes / 1024) : "",
    ]),
  ]);
}

/** Has one contender answer some questions, and checks that it kept them and their answers. */
async function sample({ processes, server, dir: parent }, { name, runs, ...options }) {
  const dir = mkdtempSync(join(parent, `${name}-`));
  const numbers = Array.from({ length: runs }, () => asked++);
  const questions = numbers.map((number) => `${prose(random, 10)} ${markOf("in", number)}`);
  const { cpu } = await processes.ask(name, "service.answer", { name, dir, questions, ...options });
  const given = numbers.flatMap((number) => [markOf("in", number), markOf("out", number)]);
  const stored = runsIn(dir);
  if (name === "encrypted") assert.equal(stored.filter((path) => path.endsWith(".age")).length, runs);
  else if (name !== "bare") assertKept(name, [...marksIn(textUnder(dir)), ...server.takeExported()], given);
  if (["packed", "encrypted", "folder"].includes(name)) await assertVerifies(stored[0]);
  return { cpu, bytes: bytesOnDisk(dir) / runs };
}
