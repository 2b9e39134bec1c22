import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { run, stage } from "../../../src/entry/record.js";
import { ageHeader } from "../../../src/files/age/header.js";
import { readIdentities } from "../../../src/files/age/identities.js";
import { decryptPayload, PayloadEncrypter, plainSizeOf } from "../../../src/files/age/payload.js";
import { cli, exec, root, tempDir } from "../../support/project.js";

const echo = stage("echo", (value) => value);
const CHUNK = 2 ** 16;

/** A folder with the identities me and you, and a shell in it that has `stagewire`. */
async function workplace() {
  const cwd = tempDir();
  async function sh(script: string) {
    const prelude = `set -euo pipefail; stagewire() { "${process.execPath}" "${cli}" "$@"; }\n`;
    const { code, stdout, stderr } = await exec("bash", ["-c", prelude + script], { cwd });
    expect(code, stdout + stderr).toBe(0);
    return stdout.trim();
  }
  const [me, you] = (await sh("for n in me you; do age-keygen -o $n; age-keygen -y $n; done")).split("\n");
  return { cwd, sh, me, you };
}

function splitAge(file: Buffer) {
  const end = file.indexOf("\n", file.indexOf("\n--- ") + 1) + 1;
  return [file.subarray(0, end), file.subarray(end)];
}

test.each([0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK, 300 * CHUNK])("%i bytes go both ways", async (size) => {
  const { cwd, sh, me } = await workplace();
  const plain = randomBytes(size);
  const encrypter = new PayloadEncrypter();
  const pieces = [plain.subarray(0, 5), plain.subarray(5)].map((piece) => encrypter.encrypt(piece, false));
  const header = ageHeader(encrypter.fileKey, [me]);
  writeFileSync(join(cwd, "ours"), Buffer.concat([header, ...pieces, encrypter.encrypt(Buffer.alloc(0), true)]));
  writeFileSync(join(cwd, "plain"), plain);
  await sh(`age -d -i me ours | cmp - plain; age -r ${me} -o theirs plain`);

  const [key, payload] = splitAge(readFileSync(join(cwd, "theirs")));
  const fileKey = await (await readIdentities(join(cwd, "me"))).fileKeyOf(key, "theirs");
  async function decrypt(...parts) {
    const chunks = [];
    for await (const chunk of decryptPayload(fileKey, parts, "theirs")) chunks.push(chunk);
    return Buffer.concat(chunks);
  }
  expect((await decrypt(payload.subarray(0, 7), payload.subarray(7))).equals(plain)).toBe(true);
  expect([key.length, plainSizeOf(payload.length)]).toEqual([header.length, size]);
  if (size > CHUNK) await expect(decrypt(payload.subarray(0, 16 + CHUNK + 16))).rejects.toThrow("cut short");
});

test.each([10, 2 ** 21])("standard tools unpack a run of %i bytes, before and after rekey", async (size) => {
  const { cwd, sh, me, you } = await workplace();
  const options = { dir: join(cwd, "runs"), id: "a", input: randomBytes(size), stages: [echo], encrypt: { to: [me] } };
  await (await run(options, echo)).closed;
  const unpack = (who) => `cat runs/_keys/a.key runs/a.tar.br.age | age -d -i ${who} | brotli -d | tar x -C ${who}.out`;
  await sh(`mkdir me.out you.out; ${unpack("me")}; stagewire verify me.out`);
  await sh(`stagewire rekey runs --identity me --to ${you}; ${unpack("you")}; diff -r me.out you.out`);
  await sh(`if ${unpack("me")}; then exit 1; fi`);
});

test("a run that age encrypted is verified, sealed and rekeyed", async () => {
  const { cwd, sh, me, you } = await workplace();
  await (await run({ dir: join(cwd, "plain"), id: "a", input: "why?", stages: [echo], packed: true }, echo)).closed;
  await sh(`age -r ${me} -o whole plain/a.tar.br`);
  const [key, payload] = splitAge(readFileSync(join(cwd, "whole")));
  for (const folder of ["runs", "keys"]) mkdirSync(join(cwd, folder));
  writeFileSync(join(cwd, "keys/a.key"), key);
  writeFileSync(join(cwd, "runs/a.tar.br.age"), payload);
  await sh("export STAGEWIRE_IDENTITY=me STAGEWIRE_KEYS=keys; stagewire seal runs; stagewire verify runs");
  expect(readdirSync(join(cwd, "runs"))).not.toContain("_catalog");
  expect(await sh("age -d -i me $(find keys/_catalog -name '*.parquet.age' | head -1) | tail -c 4")).toBe("PAR1");
  await sh(
    `stagewire rekey runs --keys keys --identity me --to ${you}; stagewire verify runs --keys keys --identity you`,
  );
});

test("a run of 600 MB is encrypted and verified in a fraction of that", async () => {
  const { cwd, sh, me } = await workplace();
  writeFileSync(
    join(cwd, "peak.cjs"),
    'process.on("exit", () => require("node:fs").writeFileSync("peak", String(process.resourceUsage().maxRSS / 1024)));',
  );
  writeFileSync(
    join(cwd, "record.mjs"),
    `import { randomBytes } from "node:crypto";
    import { run, stage } from ${JSON.stringify(join(root, "dist/record.js"))};
    const make = stage("make", () => randomBytes(2e6));
    const options = { id: "a", stages: [make], encrypt: { to: ["${me}"] } };
    const { closed } = await run(options, async () => {
      for (let n = 0; n < 300; n++) await new Promise((next) => setImmediate(next, make()));
    });
    if ((await closed).error) throw (await closed).error;`,
  );
  for (const args of ["record.mjs", `"${cli}" verify runs/a --identity me --require artifacts`]) {
    expect(Number(await sh(`"${process.execPath}" -r ./peak.cjs ${args} >&2; cat peak`))).toBeLessThan(350);
  }
  expect(Number(await sh("stat -c %s runs/a.tar.br.age"))).toBeGreaterThan(6e8);
}, 300_000);
