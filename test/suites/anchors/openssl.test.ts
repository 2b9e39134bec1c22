// Our verdict on a time-stamp is that of `openssl ts -verify`.
import { X509Certificate } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { checkTimeStamp, parseToken, tsaCertificates } from "../../../src/verify/provenance/methods/rfc3161.js";
import { STAMPED, TOKEN_CASES, tokenOf } from "../../anchor/stand-ins/token-cases.js";
import { corpus, exec, skipWithoutCorpus, tempDir } from "../../support/project.js";

async function verdicts(token: Buffer, rootFile: Buffer, data: Buffer, ms = Date.now()) {
  const [cwd, trusted] = [tempDir(), tsaCertificates([rootFile])];
  const roots = trusted.map(({ raw }) => new X509Certificate(raw).toString()).join("");
  for (const [name, content] of Object.entries({ token, roots, data })) writeFileSync(join(cwd, name), content);
  const time = Math.floor(ms / 1000);
  const command = `ts -verify -data data -in token -CAfile roots -untrusted roots -attime ${time}`;
  const { code } = await exec("openssl", command.split(" "), { cwd });
  return { openssl: code === 0, ours: (await checkTimeStamp(token, data, () => trusted)).result === "PASS" };
}

test.each(TOKEN_CASES)("%s is accepted: %s", async (_, accepted, shape) => {
  const { token, root } = tokenOf(shape);
  expect(await verdicts(token, root.der, STAMPED)).toEqual({ openssl: accepted, ours: accepted });
});

describe.each(["identrust", "sigstage-sha256", "sigstage-no-embedded-cert"])("the real token %s", (name) => {
  beforeEach(skipWithoutCorpus);
  const read = (file: string) => readFileSync(join(corpus, "anchors/rfc3161", file));

  test.each(["identrust-root.der", "sigstage-chain.pem"])("under %s", async (root) => {
    const [token, accepted] = [read(`${name}.tsr`), root.slice(0, 8) === name.slice(0, 8)];
    const { time } = parseToken(token);
    expect(await verdicts(token, read(root), read("hello.txt"), time)).toEqual({ openssl: accepted, ours: accepted });
    expect(await verdicts(token, read(root), Buffer.from("other"), time)).toEqual({ openssl: false, ours: false });
  });
});
