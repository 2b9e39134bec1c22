import { createPrivateKey, generateKeyPairSync } from "node:crypto";
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { keygen, sign } from "../../src/entry/anchor.js";
import { run } from "../../src/entry/record.js";
import { prepareSigner } from "../../src/record/chain/signature.js";
import { stagewire, tempDir } from "../support/project.js";
import { listedKey, readJson, recordRun, verdicts } from "./support.js";

const head = `sha256:${"ab".repeat(32)}`;

describe("keygen", () => {
  test("writes a key that only its owner reads, never prints it and never overwrites it", async () => {
    const file = join(tempDir(), "keys/new.pem");
    const first = await stagewire("keygen", file, "--json");
    const pem = readFileSync(file, "utf8");
    if (process.platform !== "win32") expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(Object.keys(JSON.parse(first.stdout))).toEqual(["file", "public_key", "key_id"]);
    expect(await stagewire("keygen", file)).toMatchObject({ code: 2, stderr: expect.stringContaining("exists") });
    expect(readFileSync(file, "utf8")).toBe(pem);
  });

  test("a rotation keeps old runs verified, and gives new runs to the new key alone", async () => {
    const old = await listedKey();
    const before = await recordRun();
    await sign(before.dir, old.file);
    const next = join(old.dir, "next.pem");
    await keygen(next, { trust: old.trust, retire: "pipeline" });
    await new Promise((done) => setTimeout(done, 5));
    const after = await recordRun();
    await sign(after.dir, old.file);
    await sign(after.dir, next);
    const roots = old.roots();
    expect(await verdicts("authorship", before.dir, { roots })).toEqual(["PASS"]);
    expect(await verdicts("authorship", after.dir, { roots })).toEqual(["NOT-RUN key-outside-window", "PASS"]);
  });

  test.each([
    [{ retire: "nobody" }, "no such key"],
    [{ retire: "pipeline", retireAt: "2027-02-30" }, "is no date"],
    [{ retireAt: "2027-01-01" }, "--retire"],
    [{ label: "" }, "empty"],
  ])("refuses %j and changes nothing", async (options, message) => {
    const { dir, trust } = await listedKey();
    const text = readFileSync(trust, "utf8");
    await expect(keygen(join(dir, "next.pem"), { trust, ...options })).rejects.toThrow(message);
    expect([readdirSync(dir), readFileSync(trust, "utf8")]).toEqual([["key.pem", "trust.json"], text]);
  });
});

describe("the key file", () => {
  test("gives the same signature with CRLF or a BOM, and as a key object", async () => {
    const { file } = await listedKey();
    const [pem, expected] = [readFileSync(file, "utf8"), prepareSigner(file)(head)];
    writeFileSync(file, `\uFEFF${pem.replaceAll("\n", "\r\n")}`);
    expect(prepareSigner(file)(head)).toBe(expected);
    expect(prepareSigner({ key: createPrivateKey(pem) })(head)).toBe(expected);
  });

  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const pkcs8 = { type: "pkcs8", format: "pem" } as const;

  test.each([
    ["holds a public key", publicKey.export({ type: "spki", format: "pem" })],
    ["has a passphrase", privateKey.export({ ...pkcs8, cipher: "aes-256-cbc", passphrase: "secret" })],
    ["UTF-16", Buffer.from(String(privateKey.export(pkcs8)), "utf16le")],
    ["this one is private ec", generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export(pkcs8)],
    ["holds no private key", ""],
  ])("is refused with its cause: %s", (message, content) => {
    const file = join(tempDir(), "key.pem");
    writeFileSync(file, content);
    expect(() => prepareSigner(file)).toThrow(message);
  });

  test("is not repeated in the error when its text is given for its path", () => {
    expect(() => prepareSigner(String(privateKey.export(pkcs8)))).toThrow(/^Give the key file's path[^-]*$/);
  });
});

describe("sign", () => {
  test("adds one file for each key, however often and however many at once", async () => {
    const [{ dir }, first, second] = await Promise.all([recordRun(), listedKey(), listedKey()]);
    await Promise.all([first, second, first, second].map(({ file }) => sign(dir, file)));
    expect((await stagewire("sign", dir, "--key", first.file)).stdout).toMatch(/^Already signed/);
    expect(readdirSync(join(dir, "signatures"))).toEqual(["1.json", "2.json"]);
  });

  test("the run option signs as the run closes", async () => {
    const key = await listedKey();
    const { dir, closed } = await run({ dir: tempDir(), sign: { key: key.file, signer: "Nightly" } }, () => 1);
    expect(readJson(join(dir, "signatures/1.json"))).toMatchObject({
      chain_head: (await closed).head,
      signer: "Nightly",
    });
    expect(await verdicts("authorship", dir, { roots: key.roots() })).toEqual(["PASS"]);
  });

  test.each([
    [
      "does not verify",
      (dir: string) => appendFileSync(join(dir, readJson(join(dir, "MANIFEST.json")).chain[0].file), " "),
    ],
    ["is not closed", (dir: string) => rmSync(join(dir, "MANIFEST.json"))],
  ])("refuses a run that %s", async (message, damage) => {
    const [{ dir }, { file }] = await Promise.all([recordRun(), listedKey()]);
    damage(dir);
    await expect(sign(dir, file)).rejects.toThrow(message);
    expect(existsSync(join(dir, "signatures"))).toBe(false);
  });
});

test("an empty store has nothing to sign, but a folder of other files is a mistake", async () => {
  const key = join(tempDir(), "key.pem");
  await keygen(key);
  const store = tempDir();
  const signed = await stagewire("sign", store, "--key", key);
  expect(signed).toMatchObject({ code: 0, stdout: expect.stringContaining("Nothing to sign") });
  writeFileSync(join(store, "notes.txt"), "");
  expect((await stagewire("sign", store, "--key", key)).code).toBe(2);
});
