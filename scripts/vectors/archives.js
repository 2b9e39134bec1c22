// Runs in their other forms: encrypted, too large to compress in one piece, and left open by a crash.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { withKeys } from "../../dist/read.js";
import { run, stage } from "../../dist/record.js";
import { erase, seal } from "../../dist/store.js";
import { fails, unverified, withCodes } from "./expected.js";
import { readFiles } from "./files.js";
import { altered } from "./forge.js";

/** Enough zeros that they compress further than a reader allows. */
const MIB = 80;

const count = stage("count", (question) => question.length);

async function throwawayIdentity(kit) {
  const secret = await generateX25519Identity();
  const [file, text] = [join(kit.folder(), "identity.txt"), `# For test vectors only.\n${secret}\n`];
  writeFileSync(file, text);
  return { file, text, to: [await identityToRecipient(secret)] };
}

async function encryptedStore(kit, ids, encrypt) {
  const dir = kit.folder();
  for (const id of ids) await (await run({ dir, id, input: "why?", stages: [count], encrypt }, count)).closed;
  return dir;
}

/** With a note that names no place on the machine that made it. */
const relabelled = (files) =>
  altered(files, { "_encrypted.json": (note) => note.replace(JSON.parse(note).keys, "/srv/keys") });

async function largeRun(kit) {
  const dir = kit.folder();
  const zeros = stage("zeros", function* () {
    for (let block = 0; block < MIB; block++) yield Buffer.alloc(2 ** 20);
  });
  await (await run({ dir, id: "large", packed: true, stages: [zeros] }, () => [...zeros()].length)).closed;
  return readFileSync(join(dir, "large.tar.br"));
}

/** The journals name a stand-in for the process that wrote them. */
function unclosedStore(kit) {
  const dir = kit.folder();
  const program = `
    import { current, run, stage } from "stagewire";
    const step = stage("step", (text) => text.toUpperCase());
    const crash = (options, last) =>
      run({ dir: process.argv[1], stages: [step, "later"], tags: { user: "guest" }, ...options }, () => {
        step("done");
        current().tag({ user: "u-17" });
        last();
      });
    crash({ id: "folder" }, () => crash({ id: "packed", packed: true }, () => process.kill(process.pid, "SIGKILL")));`;
  spawnSync(process.execPath, ["--input-type=module", "--eval", program, dir], { cwd: import.meta.dirname });
  const anonymous = (journal) => journal.replace(/\{"host":[^}]+\}/, '{"host":"host.example","pid":1}');
  return altered(readFiles(dir), { "folder/OPEN.jsonl": anonymous, "packed.tar.open": anonymous });
}

export async function archiveVectors(kit) {
  const { file, text: identity, to } = await throwawayIdentity(kit);
  const dir = await encryptedStore(kit, ["first", "erased"], { to });
  await withKeys({ identity: file }, async () => {
    await seal(dir);
    await erase(dir, { ids: ["erased"], reason: "asked for" });
  });
  const keys = kit.folder();
  const apart = await encryptedStore(kit, ["first"], { to, keys });
  const whole = { require: ["artifacts", "complete"], result: "PASS" };
  return {
    encrypted: {
      about: "An encrypted run with its key, an erased one, a ledger and an encrypted catalog.",
      files: readFiles(dir),
      identity,
      ...whole,
      not_run: ["run-erased"],
    },
    "keys-apart": {
      about: "An encrypted run whose key lies outside the store.",
      files: relabelled(readFiles(apart)),
      identity,
      keys: readFiles(keys),
      ...whole,
    },
    unclosed: {
      about: "A folder and a tar, each with its journal, whose process was killed.",
      files: unclosedStore(kit),
      result: "PASS",
      not_run: ["run-unclosed"],
    },
    "large.tar.br": {
      about: "A run of zeros that was compressed as a stream, and padded to stay within the limit on expansion.",
      files: await largeRun(kit),
      ...whole,
    },
  };
}

export async function encryptionReasons(kit) {
  const { text: identity, to } = await throwawayIdentity(kit);
  const store = readFiles(await encryptedStore(kit, ["a"], { to }));
  const apart = relabelled(readFiles(await encryptedStore(kit, ["a"], { to, keys: kit.folder() })));
  const cutShort = new Map(store).set("a.tar.br.age", store.get("a.tar.br.age").subarray(0, -1));
  return withCodes({
    "no-identity": unverified("No identity is given for an encrypted run.", store),
    "no-keys": { ...unverified("The keys lie in a place that is not given.", apart), identity },
    undecryptable: { ...fails("An encrypted run has lost its last byte.", cutShort), identity },
  });
}
