import { constants, generateKeyPairSync, hash, sign } from "node:crypto";
import { expect, test } from "vitest";
import { tsaCertificates } from "../../../src/verify/provenance/methods/certificates.js";
import { checkTimeStamp } from "../../../src/verify/provenance/methods/rfc3161.js";
import { verifySignature as verifyInBrowser } from "../../../src/verify/provenance/methods/signature.browser.js";
import { verifySignature } from "../../../src/verify/provenance/methods/signature.js";
import { TOKEN_CASES, tokenOf } from "../../anchor/stand-ins/token-cases.js";
import {
  type CertificateOptions,
  type Certified,
  certify,
  EXTENSION,
  newKey,
  refusal,
  SERVER_AUTH,
  TIME_STAMPING,
  timeStampAuthority,
} from "../../anchor/stand-ins/tsa.js";

const data = Buffer.from("hello");
const imprint = hash("sha256", data, "buffer");
const root = certify("Root", { ca: true });
const signerUnder = (issuer: CertificateOptions["issuer"], options: CertificateOptions = {}) =>
  certify("TSA", { issuer, purposes: [TIME_STAMPING], ...options });

async function check(token: Uint8Array, trusted: Certified[] = [root]) {
  const verdict = await checkTimeStamp(token, data, () => tsaCertificates(trusted.map(({ der }) => der)));
  return verdict.result === "PASS" ? "PASS" : `${verdict.result} ${verdict.code}`;
}

const stamped = (signer: Certified, ...others: Certified[]) =>
  timeStampAuthority({ signer, embed: [signer, ...others] }).stamp(imprint);

test.each<[string, CertificateOptions, string]>([
  ["fit for the job", {}, "PASS"],
  ["for web servers", { purposes: [SERVER_AUTH] }, "FAIL anchor-invalid"],
  ["for two purposes", { purposes: [TIME_STAMPING, SERVER_AUTH] }, "FAIL anchor-invalid"],
  ["with no purpose", { purposes: undefined }, "FAIL anchor-invalid"],
  ["whose purpose is not critical", { critical: false }, "FAIL anchor-invalid"],
  ["that had expired", { until: "2021-01-01" }, "FAIL anchor-invalid"],
  ["with an unknown critical extension", { unknownExtension: true }, "NOT-RUN anchor-untrusted"],
])("a signer %s", async (_, options, expected) => {
  expect(await check(stamped(signerUnder(root, options)))).toBe(expected);
});

test.each<[string, CertificateOptions, string]>([
  ["that is an authority", { ca: true, pathLength: 0 }, "PASS"],
  ["that is no authority", {}, "NOT-RUN anchor-untrusted"],
  ["whose own purposes, by RFC 5280, do not bind its signers", { ca: true, purposes: [SERVER_AUTH] }, "PASS"],
  ["that had expired", { ca: true, until: "2021-01-01" }, "NOT-RUN anchor-untrusted"],
  ["that only claims the root", { ca: true, issuer: { name: "Root", ...newKey() } }, "NOT-RUN anchor-untrusted"],
])("an intermediate %s", async (_, options, expected) => {
  const intermediate = certify("Intermediate", { issuer: root, ...options });
  expect(await check(stamped(signerUnder(intermediate), intermediate))).toBe(expected);
});

test.each(TOKEN_CASES)("%s is accepted: %s", async (_, accepted, shape) => {
  const { token, root } = tokenOf(shape);
  expect(await check(token, [root])).toMatch(accepted ? "PASS" : /^(FAIL|NOT-RUN)/);
});

test.each([
  ["1.2.3", "PASS"],
  ["1.2.4", "NOT-RUN anchor-untrusted"],
])("the policy %s where 1.2.3 is required", async (policy, expected) => {
  const middle = { extensions: [EXTENSION.policy("1.2.3"), EXTENSION.requireExplicitPolicy()] };
  const { token, root } = tokenOf({ middle, leaf: { extensions: [EXTENSION.policy(policy)] } });
  expect(await check(token, [root])).toBe(expected);
});

test("a path may be no longer than its root allows", async () => {
  const strict = certify("Root", { ca: true, pathLength: 0 });
  const intermediate = certify("Intermediate", { issuer: strict, ca: true });
  expect(await check(stamped(signerUnder(intermediate), intermediate), [strict])).toBe("NOT-RUN anchor-untrusted");
});

test("a root inside the token is not trusted, and two that sign each other do not hang", async () => {
  expect(await check(stamped(signerUnder(root), root), [])).toBe("NOT-RUN anchor-untrusted");
  const keys = newKey();
  const b = certify("B", { ca: true, issuer: { name: "A", ...keys } });
  const a = certify("A", { ca: true, keys, issuer: b });
  expect(await check(stamped(signerUnder(a), a, b))).toBe("NOT-RUN anchor-untrusted");
  const alike = Array.from({ length: 14 }, () => certify("A", { ca: true, keys }));
  expect(await check(stamped(signerUnder(a), ...alike))).toBe("NOT-RUN anchor-untrusted");
});

test("a signer may be pinned by itself, or supplied where the token lacks it", async () => {
  const signer = signerUnder(root);
  const bare = timeStampAuthority({ signer, embed: [] }).stamp(imprint);
  expect([await check(bare, [signer]), await check(bare, [root])]).toEqual(["PASS", "NOT-RUN anchor-untrusted"]);
});

test("a certificate is judged at the token's time, not at ours", async () => {
  const authority = timeStampAuthority({ signer: signerUnder(root, { until: "2021-01-01" }) });
  authority.now = () => Date.parse("2020-06-01");
  expect(await check(authority.stamp(imprint))).toBe("PASS");
});

test("a token fails if it is backdated, signed by another key, of other data, cut short or a refusal", async () => {
  const authority = timeStampAuthority({ root });
  authority.now = () => Date.parse("2030-06-01");
  const token = authority.stamp(imprint);
  const backdated = Buffer.from(token.toString("latin1").replace("20300601", "20290601"), "latin1");
  expect(await check(backdated)).toBe("FAIL anchor-invalid");
  expect(await check(authority.stamp(imprint, undefined, newKey().privateKey))).toBe("FAIL anchor-invalid");
  expect(await check(authority.stamp(Buffer.alloc(32)))).toBe("FAIL anchor-other-head");
  for (const bytes of [token.subarray(0, -1), Buffer.concat([token, data]), Buffer.alloc(0), refusal("no")]) {
    expect(await check(bytes)).toBe("FAIL anchor-malformed");
  }
});

test("a bundle of certificates is read as users save it", () => {
  const bundle = `\uFEFF# Roots\n${root.pem}\n${signerUnder(root).pem}`.replaceAll("\n", "\r\n");
  expect(tsaCertificates([bundle, root.der]).map(({ subject }) => subject)).toEqual(["CN=Root", "CN=TSA", "CN=Root"]);
  expect(() => tsaCertificates([Buffer.from(`\uFEFF${root.pem}`, "utf16le")])).toThrow("UTF-16");
});

test.each([
  ["ec", { namedCurve: "P-256" }, undefined],
  ["ec", { namedCurve: "P-521" }, undefined],
  ["rsa", { modulusLength: 1024 }, undefined],
  ["rsa", { modulusLength: 1024 }, 32],
  ["ed25519", {}, undefined],
])("Node and WebCrypto agree on %s %o, with the salt %s", async (type, options, saltLength) => {
  const { publicKey, privateKey } = generateKeyPairSync(type as "ec", options as never);
  const padding = saltLength && constants.RSA_PKCS1_PSS_PADDING;
  const signData = () => sign(type === "ed25519" ? null : "sha384", data, { key: privateKey, padding, saltLength });
  let signature = signData();
  // OpenSSL reads a PSS signature as a number, so cutting a leading zero would not damage it.
  while (saltLength && signature[0] === 0) signature = signData();
  const signed = {
    key: new Uint8Array(publicKey.export({ type: "spki", format: "der" })),
    hash: "sha384",
    saltLength,
    data,
    signature,
  };
  for (const verify of [verifySignature, verifyInBrowser]) {
    expect(await verify(signed)).toBe(true);
    expect(await verify({ ...signed, data: imprint })).toBe(false);
    expect(await verify({ ...signed, signature: signature.subarray(1) })).toBe(false);
  }
});

test("a curve that browsers lack is not checked there, which is not a wrong signature", async () => {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "secp256k1" });
  const key = publicKey.export({ type: "spki", format: "der" });
  const signed = { key, hash: "sha256", data, signature: sign("sha256", data, privateKey) };
  expect([await verifySignature(signed), await verifyInBrowser(signed)]).toEqual([true, undefined]);
});
