import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { afterEach, describe, expect, test, vi } from "vitest";
import { openRun, openRuns, withKeys } from "../../src/entry/read.js";
import { run, stage } from "../../src/entry/record.js";
import { erase, pushTo, recover, rekey } from "../../src/entry/store.js";
import { verify } from "../../src/entry/verify.js";
import { openStore } from "../../src/read/index.js";
import { exec, root, stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { viewer } from "../support/viewer.js";

const ask = stage("ask", (question) => `answer to ${question}`);

afterEach(() => vi.unstubAllEnvs());

async function person() {
  const key = await generateX25519Identity();
  const file = join(tempDir(), "identity.txt");
  writeFileSync(file, `${key}\n`);
  return { key, file, recipient: await identityToRecipient(key), flags: ["--identity", file] };
}

function record(dir, id, encrypt, options = {}) {
  const given = { dir, id, input: `canary-${id}`, tags: { user: `user-${id}` }, stages: [ask], encrypt, ...options };
  return new Promise((onClose, reject) => {
    Promise.resolve(run({ ...given, onClose }, () => ask(`canary-${id}`))).catch(reject);
  });
}

/** A store with the encrypted runs a and b. */
async function encryptedStore({ apart = false } = {}) {
  const [me, store] = [await person(), join(tempDir(), "runs")];
  const keys = apart ? join(tempDir(), "keys") : join(store, "_keys");
  const encrypt = { to: [me.recipient], ...(apart && { keys }) };
  for (const id of ["a", "b"]) await record(store, id, encrypt);
  return { me, store, keys, encrypt, flags: [...me.flags, ...(apart ? ["--keys", keys] : [])] };
}

function filesIn(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map((entry) => join(entry.parentPath, entry.name));
}

const inClear = (folder) =>
  filesIn(folder).filter((file) => /canary|user-[ab]|PAR1/.test(readFileSync(file, "latin1")));

async function exits(code, ...args) {
  const { code: actual, stdout, stderr } = await stagewire(...args);
  expect(actual, `${args.join(" ")}\n${stdout}${stderr}`).toBe(code);
  return stdout + stderr;
}

slowTest("a run that the identity does not open is named, and the others are listed and viewed", async () => {
  const { store, flags } = await encryptedStore();
  await exits(0, "seal", store, ...flags);
  await record(store, "c", { to: [(await person()).recipient] });
  await record(store, "plain", undefined);
  async function listing(...args) {
    const { runs, unsearched } = JSON.parse(await exits(2, "ls", store, "--json", ...args));
    return [runs, unsearched].map((some) => some.map(({ id }) => id).join());
  }
  const { ask } = await viewer([store, ...flags]);
  expect(await Promise.all([listing(...flags), listing("--limit=1", ...flags), listing("--stage=ask")])).toEqual([
    ["a,b,plain", "c"],
    ["a", "c"],
    ["plain", "a,b,c"],
  ]);
  const unopened = { count: 1, first: { id: "c", reason: expect.stringContaining("No identity in") } };
  expect(await ask("runs")).toMatchObject({ runs: [{ id: "plain" }, { id: "b" }, { id: "a" }], unsearched: unopened });
  expect(await ask("activity")).toMatchObject({ unsearched: 1 });
  expect(await ask("citing", "run=a")).toMatchObject({ count: 0, unsearched: 1 });
  expect(await ask("evidence", "run=a")).toMatchObject({ runs: ["a"] });
  expect(await ask("evidence", "run=c")).toMatchObject({ status: 400, text: unopened.first.reason });
});

describe("recording", () => {
  test("leaves a payload and a key, which the identity opens", async () => {
    const { me, store } = await encryptedStore();
    expect(readdirSync(store, { recursive: true }).sort()).toEqual([
      "_keys",
      "_keys/a.key",
      "_keys/b.key",
      "a.tar.br.age",
      "b.tar.br.age",
    ]);
    const opened = await withKeys({ identity: me.file }, () => openRun(join(store, "a")));
    expect(await opened.input()).toBe("canary-a");
    vi.stubEnv("STAGEWIRE_IDENTITY", me.file);
    const ids = [];
    for await (const { id } of openRuns(store, { tags: { user: "user-b" } })) ids.push(id);
    expect(ids).toEqual(["b"]);
    expect((await verify(join(store, "a.tar.br.age"))).summary.result).toBe("PASS");
  });

  slowTest("streams a run that is too large to hold", async () => {
    const [me, store, input] = [await person(), tempDir(), randomBytes(9 * 2 ** 20)];
    await record(store, "a", { to: [me.recipient] }, { input });
    const opened = await withKeys({ identity: me.key }, () => openRun(join(store, "a")));
    expect(Buffer.compare(await opened.input(), input)).toBe(0);
  });

  test("refuses bad options before anything is written, and quotes no private key", async () => {
    const [{ key, recipient }, store] = [await person(), tempDir()];
    const typo = recipient.slice(0, -1) + (recipient.endsWith("q") ? "p" : "q");
    for (const [encrypt, message, options] of [
      [true, /at least one public key/],
      [{ to: [] }, /at least one public key/],
      [{ to: [key] }, /it is a private key/],
      [{ to: [typo] }, /typo/],
      [{ to: ["ssh-ed25519 AAAA"] }, /not an X25519/],
      [{ to: [recipient], keys: "s3://keys" }, /pushTo/],
      [{ to: [recipient] }, /always packed/, { packed: false }],
      [{ to: [recipient] }, /another id/, { id: "artifacts" }],
    ]) {
      const error = await record(store, "a", encrypt, options).catch((thrown) => thrown);
      expect(error.message).toMatch(message);
      expect(error.message).not.toContain(key);
    }
    expect(readdirSync(store)).toEqual([]);
  });

  test("never takes the key of another store's run", async () => {
    const { encrypt } = await encryptedStore({ apart: true });
    await expect(record(tempDir(), "a", encrypt)).rejects.toMatchObject({ code: "run-exists" });
  });

  test("a run that could not be encrypted is not pushed, and recover encrypts it", async () => {
    const { me, store, keys, encrypt } = await encryptedStore();
    vi.spyOn(process, "emitWarning").mockImplementationOnce(() => {});
    const lose = stage("lose", () => rmSync(keys, { recursive: true }));
    await run({ dir: store, id: "c", input: "canary", stages: [lose], encrypt }, lose);
    const target = tempDir();
    expect(await exits(0, "push", join(store, "c"), target, "--keys", tempDir())).toMatch(/1 unclosed run/);
    await exits(0, "recover", store);
    expect([inClear(store), filesIn(target)]).toEqual([[], []]);
    await exits(0, "verify", join(store, "c"), ...me.flags);
    vi.restoreAllMocks();
  });

  test.each([false, true])(
    "recover never closes in clear a run that lost its journal (keys apart: %s)",
    async (apart) => {
      const { store, encrypt, flags } = await encryptedStore({ apart });
      const program = `const { run, stage } = require(${JSON.stringify(join(root, "dist/record.js"))});
      run(${JSON.stringify({ dir: store, id: "c", encrypt })}, () => { stage("ask", () => "canary")(); process.kill(process.pid, "SIGKILL"); });`;
      await exec(process.execPath, ["-e", program]);
      for (const lose of [truncateSync, rmSync]) {
        lose(join(store, "c.tar.open"));
        await expect(recover(join(store, "c"), { force: true })).rejects.toMatchObject({ code: "recipients-unknown" });
      }
      await exits(0, "erase", join(store, "c"), "--reason", "power loss", ...flags);
      expect(inClear(store)).toEqual([]);
    },
  );

  test("recover encrypts a killed run, with no identity", async () => {
    const { store, encrypt, flags } = await encryptedStore({ apart: true });
    const options = JSON.stringify({ dir: store, id: "c", input: "canary", stages: ["ask"], encrypt });
    const program = `const { run, stage } = require(${JSON.stringify(join(root, "dist/record.js"))});
      run(${options}, () => { stage("ask", () => "canary")(); process.kill(process.pid, "SIGKILL"); });`;
    await exec(process.execPath, ["-e", program]);
    expect(inClear(store)).toHaveLength(1);
    expect(await exits(0, "recover", store)).toMatch(/Recovered 1 run/);
    expect(await exits(0, "recover", join(store, "c"))).toMatch(/closed already/);
    expect(inClear(store)).toEqual([]);
    expect(await exits(0, "show", join(store, "c"), ...flags)).toMatch(/ask/);
  });
});

describe("reading", () => {
  slowTest("every command works with the identity, and gives no verdict without it", async () => {
    const { store, keys, flags } = await encryptedStore({ apart: true });
    const [other, out, a] = [await person(), tempDir(), join(store, "a")];
    await exits(0, "seal", store, ...flags);
    for (const command of [
      ["verify", store],
      ["verify", a],
      ["show", a],
      ["ls", store],
      ["ls", store, "--tag", "user=nobody"],
      ["usage", store],
      ["changes", store],
      ["diff", a, a],
      ["review", a],
      ["report", a, "--out", join(out, "a.html")],
      ["export", a, "--out", join(out, "a.zip")],
      ["sample", store, "--count", "1", "--seed", "s", "--out", join(out, "s.zip")],
      ["erase", store, "--tag", "user=nobody", "--reason", "r"],
      ["erase", a, "--reason", "r"],
    ]) {
      expect(await exits(2, ...command, "--keys", keys)).toMatch(/--identity FILE/);
      expect(await exits(2, ...command, "--keys", keys, ...other.flags)).toMatch(/No identity in/);
      expect(await exits(2, ...command, ...flags.slice(0, 2))).toMatch(/--keys LOCATION/);
      await exits(0, ...command, ...flags);
    }
    await exits(0, "verify", join(out, "a.zip"));
    expect([...inClear(store), ...inClear(keys)]).toEqual([]);
  });

  test("one command reads a store with its own keys beside one with keys apart", async () => {
    const { me, store, flags } = await encryptedStore({ apart: true });
    const other = tempDir();
    await record(other, "a", { to: [me.recipient] });
    await exits(0, "diff", join(store, "a"), join(other, "a"), ...flags);
    await exits(0, "erase", join(other, "a"), "--reason", "r", ...flags);
    await exits(0, "verify", store, ...flags);
  });

  test("the catalog lies encrypted with the keys, answers, and replaces a plain one", async () => {
    const [me, store, keys] = [await person(), tempDir(), tempDir()];
    await record(store, "a", undefined, { packed: true });
    await exits(0, "seal", store);
    expect(existsSync(join(store, "_catalog"))).toBe(true);
    await record(store, "b", { to: [me.recipient], keys });
    await exits(0, "seal", store, ...me.flags, "--keys", keys);
    expect(existsSync(join(store, "_catalog"))).toBe(false);
    expect(inClear(keys)).toEqual([]);
    const usage = () => exits(0, "usage", store, "--json", "--tag", "user=user-b", ...me.flags, "--keys", keys);
    const before = await usage();
    truncateSync(join(store, "b.tar.br.age"));
    expect(await usage()).toBe(before);
  });

  test.each([
    [
      "a changed byte",
      (payload) =>
        writeFileSync(
          payload,
          readFileSync(payload).map((byte, at) => (at === 99 ? ~byte : byte)),
        ),
    ],
    ["a payload cut short", (payload) => truncateSync(payload, 100)],
    ["an empty payload", (payload) => truncateSync(payload)],
    ["an added byte", (payload) => appendFileSync(payload, "x")],
    ["a key that is gone", (_, key) => rmSync(key)],
    ["a key cut short", (_, key) => truncateSync(key, 60)],
    ["another run's key", (_, key) => cpSync(key.replace(/a\.key$/, "b.key"), key)],
  ])("%s is a FAIL", async (_, damage) => {
    const { store, keys, flags } = await encryptedStore();
    damage(join(store, "a.tar.br.age"), join(keys, "a.key"));
    for (const location of [store, join(store, "a")])
      expect(await exits(1, "verify", location, "--json", ...flags)).toMatch(/undecryptable/);
    await exits(0, "erase", join(store, "a"), "--reason", "r", ...flags);
    await exits(0, "verify", store, ...flags);
  });

  test("an identity file works as people save it, or the message names the cause", async () => {
    const [{ me, store }, other] = [await encryptedStore(), await person()];
    const verifyWith = (code, content) => {
      writeFileSync(me.file, content);
      return exits(code, "verify", store, ...me.flags);
    };
    await verifyWith(0, `\uFEFF# created: today\r\n${other.key}\r\n\r\n# mine\r\n ${me.key.toLowerCase()} `);
    expect(await verifyWith(2, me.recipient)).toMatch(/line 1 is a public key/);
    expect(await verifyWith(2, Buffer.from(`\uFEFF${me.key}`, "utf16le"))).toMatch(/UTF-16/);
    expect(await verifyWith(2, "# nothing\n")).toMatch(/holds no key/);
    const cut = await verifyWith(2, me.key.slice(0, -2));
    expect(cut).toMatch(/line 1 is not a whole private key/);
    expect(cut).not.toContain(me.key.slice(16, 40));
  });
});

describe("erase", () => {
  test("finds a plain tar that a backup brought back beside the payload", async () => {
    const { store, flags } = await encryptedStore();
    const payload = readFileSync(join(store, "a.tar.br.age"));
    await exits(0, "erase", join(store, "a"), "--reason", "r", ...flags);
    writeFileSync(join(store, "a.tar.br.age"), payload);
    await exits(0, "verify", store, ...flags);
    writeFileSync(join(store, "a.tar"), "canary");
    await exits(0, "erase", store, "--tag", "user=user-a", "--reason", "r", ...flags);
    expect(inClear(store)).toEqual([]);
  });

  test("deletes the key, after which no backup of the store opens", async () => {
    const { me, store, keys, flags } = await encryptedStore({ apart: true });
    const [backup, oldKeys] = [tempDir(), tempDir()];
    cpSync(store, backup, { recursive: true });
    cpSync(keys, oldKeys, { recursive: true });
    expect(await exits(2, "erase", join(store, "a"), "--reason", "r", ...me.flags, "--keys", tempDir())).toMatch(
      /no key of this store/,
    );
    expect(await exits(0, "erase", store, "--tag", "user=user-a", "--reason", "r", ...flags)).toMatch(
      /copy of the keys/,
    );
    expect([readdirSync(keys), existsSync(join(store, "a.tar.br.age"))]).toEqual([["b.key"], false]);
    await exits(0, "verify", store, ...flags);
    expect(await exits(2, "show", join(backup, "a"), ...flags)).toMatch(/a\.key is gone/);

    cpSync(oldKeys, keys, { recursive: true });
    expect(await exits(1, "verify", store, "--json", ...flags)).toMatch(/erasure-unfinished/);
    await exits(0, "erase", store, "--tag", "user=user-a", "--reason", "r", ...flags);
    expect(readdirSync(keys)).toEqual(["b.key"]);

    cpSync(backup, store, { recursive: true });
    await exits(0, "erase", store, "--tag", "user=user-a", "--reason", "r", ...flags);
    expect(existsSync(join(store, "a.tar.br.age"))).toBe(false);
  });
});

describe("push", () => {
  test("needs a place for the keys and no identity, and can remove both files", async () => {
    const { me, store, keys } = await encryptedStore({ apart: true });
    const [target, targetKeys] = [tempDir(), tempDir()];
    expect(await exits(1, "push", store, target)).toMatch(/--keys LOCATION/);
    expect(filesIn(target)).toEqual([]);
    await exits(0, "push", store, target, "--keys", targetKeys);
    await exits(
      0,
      "rekey",
      target,
      "--keys",
      targetKeys,
      "--to",
      me.recipient,
      "--to",
      (await person()).recipient,
      ...me.flags,
    );
    expect(await exits(0, "push", store, target, "--keys", targetKeys, "--remove")).toMatch(/2 were already there/);
    expect([readdirSync(store), readdirSync(keys)]).toEqual([["_encrypted.json"], []]);
    await exits(0, "verify", target, "--keys", targetKeys, ...me.flags);
  });

  test("finishes a removal that was killed between a payload and its key", async () => {
    const [{ store, keys }, target, targetKeys] = [await encryptedStore(), tempDir(), tempDir()];
    await exits(0, "push", join(store, "a"), target, "--keys", targetKeys);
    for (const id of ["a", "b"]) rmSync(join(store, `${id}.tar.br.age`));
    await exits(0, "push", store, target, "--keys", targetKeys, "--remove");
    expect(readdirSync(keys)).toEqual(["b.key"]);
  });

  test("keeps a key that both stores use", async () => {
    const { store, keys, encrypt, flags } = await encryptedStore({ apart: true });
    const target = tempDir();
    expect((await record(store, "c", encrypt, { push: pushTo(target, { keys, remove: true }) })).error).toBeUndefined();
    await exits(0, "verify", join(target, "c"), ...flags);
  });

  test("overwrites no key of another run", async () => {
    const [{ store }, other] = [await encryptedStore(), await encryptedStore()];
    expect(await exits(1, "push", store, tempDir(), "--keys", other.keys, "--remove")).toMatch(/key of another run/);
    await exits(0, "verify", other.store, ...other.flags);
  });
});

describe("rekey", () => {
  test("changes who can read, leaves payloads alone, and can be repeated", async () => {
    const [{ me, store }, next] = [await encryptedStore(), await person()];
    const payload = readFileSync(join(store, "a.tar.br.age"));
    await exits(0, "seal", store, ...me.flags);
    expect(await exits(2, "rekey", store, "--to", next.recipient, ...next.flags)).toMatch(/does not open/);
    await exits(0, "rekey", join(store, "a"), "--to", next.recipient, ...me.flags);
    expect(await exits(0, "rekey", store, "--to", next.recipient, ...me.flags)).toMatch(/Rekeyed 1 run; 1 had/);
    await exits(0, "verify", store, ...next.flags);
    await exits(2, "ls", store, ...me.flags);
    const { keyring } = await withKeys({ identity: next.file }, () => openStore(store));
    expect(await keyring.recipientsOf("b")).toEqual([next.recipient]);
    expect(readFileSync(join(store, "a.tar.br.age"))).toEqual(payload);
  });

  test("brings back no erased run, even from restored keys or beside erase", async () => {
    const { me, store, keys, flags } = await encryptedStore();
    const [key, next] = [readFileSync(join(keys, "a.key")), await person()];
    await exits(0, "erase", join(store, "a"), "--reason", "r", ...flags);
    writeFileSync(join(keys, "a.key"), key);
    mkdirSync(join(keys, "b.key.new"));
    cpSync(join(keys, "b.key"), join(keys, "b.key.new/left-by-a-kill"));
    await withKeys({ identity: me.file }, () =>
      Promise.all([rekey(store, { to: [me.recipient, next.recipient] }), erase(store, { ids: ["b"], reason: "r" })]),
    );
    expect(filesIn(keys)).toEqual([]);
  });
});

test("a run that the identity does not open hides no other run's damage", async () => {
  const { store, flags } = await encryptedStore();
  await record(store, "c", { to: [(await person()).recipient] });
  expect(await exits(2, "verify", store, ...flags)).toContain("run c");
  truncateSync(join(store, "a.tar.br.age"), 40);
  expect(await exits(1, "verify", store, ...flags)).toMatch(/undecryptable.*run c|run c.*undecryptable/s);
});

slowTest("a large run that closes as the process exits is encrypted", async () => {
  const [me, store] = [await person(), tempDir()];
  const program = `import { current, run, stage } from "stagewire";
    const held = stage("held", (text) => void current().hold());
    const encrypt = { to: ["${me.recipient}"] };
    await run({ dir: process.argv[1], id: "a", stages: [held], encrypt }, () => held("canary ".repeat(2e5)));
    process.exit();`;
  await exec(process.execPath, ["--input-type=module", "-e", program, store], { cwd: root });
  expect(readdirSync(store).sort()).toEqual(["_keys", "a.tar.br.age"]);
  await exits(0, "verify", store, ...me.flags);
});
