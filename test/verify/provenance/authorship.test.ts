import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { rootsFrom } from "../../../src/cli/trust-flags.js";
import { anchor, sign } from "../../../src/entry/anchor.js";
import { prepareSigner } from "../../../src/record/chain/signature.js";
import { trustedKeys } from "../../../src/verify/provenance/trust.js";
import { editJson, listedKey, readJson, recordRun, rowsOf, services, verdicts } from "../../anchor/support.js";
import { stagewire } from "../../support/project.js";

const trustFile = (...keys: object[]) => JSON.stringify({ format: "stagewire-trust/1", keys });
const otherHead = `sha256:${"0".repeat(64)}`;

async function signedRun() {
  const [{ dir }, key] = await Promise.all([recordRun(), listedKey()]);
  await sign(dir, key.file);
  const listing = (window: object) => trustFile({ key_id: key.key_id, label: "pipeline", ...window });
  return { dir, key, listing, file: join(dir, "signatures/1.json") };
}

test("an unsigned run says so, and fails where a signature is required", async () => {
  const { dir } = await recordRun();
  expect(await verdicts("authorship", dir)).toEqual(["NOT-RUN unsigned"]);
  expect(await verdicts("authorship", dir, { require: ["signed"] })).toEqual(["FAIL signature-required"]);
});

test("only a listed key passes, in our trust file or in onetrace's", async () => {
  const [{ dir, key, listing }, stranger] = await Promise.all([signedRun(), listedKey()]);
  const require = ["signed"] as const;
  for (const trust of [listing({}), listing({}).replace("stagewire-trust/1", "onetrace-trust/0.1")]) {
    expect(await verdicts("authorship", dir, { require, roots: { trust: [trust] } })).toEqual(["PASS"]);
  }
  expect(await verdicts("authorship", dir, { require, roots: stranger.roots() })).toEqual([
    "NOT-RUN key-untrusted",
    "FAIL signature-required",
  ]);
  expect((await stagewire("verify", dir, "--trust", key.trust, "--require", "signed")).code).toBe(0);
});

test.each<[string, object]>([
  ["FAIL signature-other-head", { chain_head: otherHead }],
  ["FAIL signature-invalid", { signature: Buffer.alloc(64).toString("base64") }],
  ["FAIL signature-invalid", { key_id: otherHead }],
  ["FAIL signature-malformed", { signature: "AAAA" }],
  ["FAIL signature-malformed", { public_key: 7 }],
  ["FAIL signature-malformed", { trusted: "true" }],
  ["FAIL signature-malformed", { format: null }],
  ["NOT-RUN signature-unsupported", { alg: "ml-dsa" }],
  ["NOT-RUN signature-unsupported", { format: "stage-receipt-signature/1.0" }],
])("%s for %j", async (expected, change) => {
  const { dir, key, file } = await signedRun();
  editJson(file, (signature) => Object.assign(signature, change));
  expect(await verdicts("authorship", dir, { roots: key.roots() })).toEqual([expected]);
});

test("another head's signature, or another key's, cannot be relabelled", async () => {
  const [{ dir, key, file }, stranger] = await Promise.all([signedRun(), listedKey()]);
  const own = readJson(file);
  for (const text of [prepareSigner(key.file)(otherHead), prepareSigner(stranger.file)(own.chain_head)]) {
    writeFileSync(file, JSON.stringify({ ...own, signature: JSON.parse(text).signature }));
    expect(await verdicts("authorship", dir, { roots: key.roots() })).toEqual(["FAIL signature-invalid"]);
  }
});

test.each<[string, (file: string) => void]>([
  ["the same key twice", (file) => writeFileSync(file, `{"alg":"x",${readFileSync(file, "utf8").slice(1)}`)],
  ["byte-order mark", (file) => writeFileSync(file, `\uFEFF${readFileSync(file, "utf8")}`)],
  ["the limit is", (file) => writeFileSync(file, " ".repeat(200_000))],
  ["may hold only", (file) => renameSync(file, `${file}.bak`)],
])("a file is refused for its cause: %s", async (cause, damage) => {
  const { dir, file } = await signedRun();
  damage(file);
  expect(await rowsOf("authorship", dir)).toMatchObject([
    { code: "signature-malformed", detail: expect.stringContaining(cause) },
  ]);
});

describe("a key's window", () => {
  test.each([
    [{ valid_until: "2020-01-01" }, "NOT-RUN key-outside-window"],
    [{ valid_from: "2099-01-01 00:00:00+02:00" }, "NOT-RUN key-outside-window"],
    [{ valid_from: "2020-01-01", valid_until: "2099-01-01" }, "PASS"],
    [{ valid_until: "2020-01-01", compromised: true }, "NOT-RUN key-compromised"],
    [{ valid_until: "2099-01-01", compromised: true }, "NOT-RUN key-compromised"],
  ])("%j gives %s, even if another file lists the key bare", async (window, expected) => {
    const { dir, listing } = await signedRun();
    expect(await verdicts("authorship", dir, { roots: { trust: [listing({}), listing(window)] } })).toEqual([expected]);
  });

  test("rests on the operator's clock until an anchor inside it bounds the run", async () => {
    const [{ dir, listing }, { urls, roots, tsa }] = await Promise.all([signedRun(), services()]);
    const row = async (window: object) =>
      (await rowsOf("authorship", dir, { roots: { ...roots, trust: [listing(window)] } }))[0];
    const [plain, compromised] = [{ valid_until: "2090-01-01" }, { valid_until: "2090-01-01", compromised: true }];
    tsa.now = () => Date.parse("2091-01-01");
    await anchor(dir, { tsa: urls.tsa });
    expect(await row(plain)).toMatchObject({ result: "PASS", detail: expect.stringContaining("operator's own clock") });
    expect(await row(compromised)).toMatchObject({ code: "key-compromised" });
    tsa.now = Date.now;
    await anchor(dir, { tsa: urls.tsa, again: true });
    expect(await row(compromised)).toMatchObject({
      result: "PASS",
      detail: expect.stringContaining("an anchor shows"),
    });
  });
});

describe("a trust file", () => {
  const key = { key_id: `sha256:${"ab".repeat(32)}`, label: "a" };

  test("reads the same with a BOM, CRLF and capitals in an id", () => {
    const saved = `\uFEFF${trustFile({ ...key, key_id: key.key_id.toUpperCase() }).replaceAll(",", ",\r\n")}`;
    expect([trustedKeys([saved]), trustedKeys([Buffer.from(saved)])]).toEqual([[key], [key]]);
  });

  test.each([
    ["validUntil", trustFile({ ...key, validUntil: "2020-01-01" })],
    ["with a zone", trustFile({ ...key, valid_until: "2020-01-01T00:00:00" })],
    ["ends before it starts", trustFile({ ...key, valid_from: "2021-01-01", valid_until: "2020-01-01" })],
    ['needs "valid_until"', trustFile({ ...key, compromised: true })],
    ["key_id", trustFile({ label: "a" })],
    ["format", "[]"],
    ["empty", ""],
    ["UTF-16", Buffer.from(trustFile(key), "utf16le")],
  ])("is refused for its cause: %s", (cause, file) => {
    expect(() => trustedKeys([file])).toThrow(cause);
  });
});

test.each(["trust", "tsa-root", "bitcoin-headers", "sigstore-root"])(
  "a private key given to --%s is named and not shown",
  async (flag) => {
    const { file } = await listedKey();
    await expect(rootsFrom({ [flag]: [file] })).rejects.toThrow(/^.+key.pem: Not a[^-]+$/);
  },
);
