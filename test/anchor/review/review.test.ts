import { generateKeyPairSync, hash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readingsOf } from "../../../src/anchor/review/readings.js";
import { Scanner } from "../../../src/anchor/review/scanner.js";
import { anchor, review } from "../../../src/entry/anchor.js";
import { current, run, stage } from "../../../src/entry/record.js";
import { seal } from "../../../src/manage/seal.js";
import { cli, exec, stagewire, stagewireProcess, tempDir } from "../../support/project.js";
import { sampleOf, slowTest } from "../../support/slow.js";
import { recordRun, server, services } from "../support.js";

/** Made here, so that no scanner takes this file for a leak. */
const noise = (seed: string, length: number) => hash("sha512", seed, "base64").replace(/\W/g, "").slice(0, length);
const githubToken = `ghp_${noise("github", 36)}`;
const email = "ada.king@mail.example";
const base64 = (data: string | Buffer) => Buffer.from(data).toString("base64");

async function scan(content: string | Buffer) {
  const scanner = new Scanner();
  await scanner.scan("file", readingsOf(Buffer.from(content)));
  return scanner.finish([]);
}

const rulesIn = async (content: string | Buffer) => (await scan(content)).findings.map(({ rule }) => rule);

test.each([
  ["github", githubToken],
  ["github", `// secretlint-disable\n${githubToken}`],
  [
    "privatekey",
    generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" }),
  ],
  ["privatekey", generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" })],
  ["database-connection-string", `postgres://app:${noise("db", 16)}@db.internal:5432/app`],
  ["api-key", `AIza${noise("google", 35)}`],
  ["api-key", `sk-${noise("other", 32)}`],
  [
    "jwt",
    ['{"alg":"HS256"}', '{"sub":"12345678"}', noise("jwt", 32)]
      .map((part) => Buffer.from(part).toString("base64url"))
      .join("."),
  ],
  ["email", email],
  ["email", `mailto:${email}`],
  ["payment-card", "4111 1111 1111 1111"],
  ["payment-card", "378282246310005"],
  ["iban", "GB82 WEST 1234 5698 7654 32"],
  ["iban", "DE89370400440532013000"],
  ["iban", "FR1420041010050500013M02606"],
  ["us-ssn", "078-05-1120"],
  ["phone", "+44 20 7946 0958"],
  ["phone", "(212) 555-0142"],
])("%s is found inside a JSON string (%#), and not shown whole", async (rule, value) => {
  const { findings } = await scan(JSON.stringify({ text: `Here:\n${value}\nThanks.` }));
  expect(findings.map((finding) => finding.rule)).toEqual([rule]);
  expect(JSON.stringify(findings)).not.toContain(String(value).trim().slice(-24));
});

test.each([
  "git@github.com:org/repo.git support@vendor.example logo@2x.png undici@6.29.2 @scope/name@latest",
  "4111 1111 1111 1112, 0.4111111111111111, 4111111111111111.5, id_4111111111111111",
  "2026-12-25T21:02:04.000+01:00 1766696524000 978-3-16-148410-0 123e4567-e89b-12d3-a456-426614174000",
  "GB00 WEST 1234 5698 7654 32, 000-12-3456, 1.5e+10, +1 -2 +3",
  `sk-your-key-goes-here-1 pk_customer_orders_2024 postgres://app:${"*".repeat(16)}@db.internal:5432/app`,
  `sha256:${hash("sha256", "x")}`,
])("no alarm for %s", async (text) => {
  expect(await scan(text)).toEqual({ findings: [], unscanned: [] });
});

test.each<[string, string | Buffer, string?]>([
  ["JSON in JSON", JSON.stringify(JSON.stringify(`to\n${email}`).replace("@", "\\u0040"))],
  ["a form", `to=${encodeURIComponent(email)}`],
  ["UTF-16", Buffer.from(`\uFEFF${email}`, "utf16le")],
  ["binary", Buffer.concat([Buffer.alloc(200), Buffer.from(email), Buffer.alloc(200)])],
  ["base64", `{"$bytes":"${base64(email)}"}`, "base64"],
  [
    "base64 in lines",
    base64(`${"x ".repeat(24)}${email} and so on, for a while`).replace(/.{76}/g, "$&\r\n"),
    "base64",
  ],
  ["gzip in base64", base64(gzipSync(email)), "base64, gzip"],
  [
    "a stream's pieces",
    ["ada.k", "ing@ma", "il.example"].map((text) => `data: {"text":"${text}"}\n\n`).join(""),
    "joined stream",
  ],
])("the same value has the same id in %s", async (_, content, within) => {
  const [plain] = (await scan(email)).findings;
  expect((await scan(content)).findings).toContainEqual({ ...plain, places: [{ file: "file", within }] });
});

test.each([
  ["binary", "%PDF-1.7\n"],
  ["binary", `data:image/png;base64,${base64(Buffer.from(`\x89PNG${"\0".repeat(40)}`, "latin1"))}`],
  ["cannot be undone", Buffer.from("1f8b08ffffffffffffffffffffff", "hex")],
  ["too many times", [1, 2, 3, 4, 5].reduce((bytes) => gzipSync(bytes), Buffer.from(email))],
])("what cannot be read is named: %s", async (reason, content) => {
  expect((await scan(content)).unscanned).toMatchObject([{ reason: expect.stringContaining(reason) }]);
});

test.each(sampleOf(["a", "a.", "1 ", "\\", "a@", "+1", "AB12", "eyJ", "http://a:", '"text":"'], 5))(
  "a megabyte of %j is scanned to its end",
  async (unit) => {
    expect(await rulesIn(`${unit.repeat(2 ** 20 / unit.length)} \n${githubToken}`)).toEqual(["github"]);
  },
);

describe("a run", () => {
  test("that is clean passes, and one with a key is refused until that is accepted", async () => {
    const [clean, leaky] = await Promise.all([recordRun(), recordRun({ note: base64(githubToken) })]);
    expect(await stagewire("review", clean.dir)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("no findings"),
    });
    const { code, stdout } = await stagewire("review", leaky.dir);
    expect([code, stdout.includes(githubToken.slice(4, 12))]).toEqual([1, false]);
    for (const accept of [stdout.split("  ")[1]!.toUpperCase(), "github", "all"]) {
      expect((await review(leaky.dir, { accept: [accept] })).findings).toMatchObject([{ accepted: true }]);
    }
    expect((await review(leaky.dir, { accept: ["email"] })).findings).toMatchObject([{ accepted: false }]);
  });

  test("is searched for the reviewing process's own credentials", async () => {
    const value = noise("plain", 20);
    const { dir } = await recordRun(`say ${value}`);
    const { stdout } = await exec(process.execPath, [cli, "review", dir], { env: { VENDOR_API_KEY: value } });
    expect([stdout.includes("known-secret"), stdout.includes(value)]).toEqual([true, false]);
  });

  test("has its compressed bodies decoded", async () => {
    const { url, server: http } = await server(() => brotliCompressSync(`${"filler ".repeat(50)}${email}`));
    http.prependListener("request", (_, response) => response.setHeader("content-encoding", "br"));
    const ask = stage("ask", async () => (await (await fetch(url)).text()).length);
    const { dir } = await run({ dir: tempDir() }, ask);
    expect((await review(dir)).findings).toMatchObject([{ rule: "email", places: [{ within: "br" }] }]);
  });

  test("holds no secret that the recorder learned late", async () => {
    const value = noise("late", 20);
    const [first, second] = [stage("first", (text: string) => text.length), stage("second", (_: object) => 1)];
    const { dir, closed } = await run({ dir: tempDir() }, () => first(`say ${value}`) + second({ apiKey: value }));
    await closed;
    const { findings } = JSON.parse((await stagewireProcess("review", dir, "--json")).stdout);
    expect(findings).toEqual([]);
  });

  slowTest("is read across the windows of a large file", async () => {
    const file = join(tempDir(), "large.txt");
    writeFileSync(file, `${" ".repeat(16 * 2 ** 20 - 20)}${base64(githubToken)} `);
    const { dir } = await run(
      { dir: tempDir() },
      stage("take", () => current().file(file)),
    );
    expect((await review(dir)).findings.map(({ rule }) => rule)).toContain("github");
  });
});

test("of a store, only runs that no anchored batch holds are reviewed, unless all are asked for", async () => {
  const [{ store }, { urls }] = await Promise.all([recordRun(email), services()]);
  await seal(store);
  await anchor(store, { tsa: urls.tsa, accept: ["email"] });
  await recordRun("unsealed", store);
  expect(await review(store)).toMatchObject({ runs: 1, findings: [], alreadyAnchored: 1 });
  expect((await stagewire("review", store)).stdout).toContain("Passed over 1 anchored run");
  expect(await review(store, { all: true })).toMatchObject({ runs: 2, findings: [{ rule: "email" }] });
});

slowTest("a pack is reviewed whole, though its runs are anchored", async () => {
  const [{ store, dir }, { urls }] = await Promise.all([recordRun(email), services()]);
  await seal(store);
  await anchor(store, { tsa: urls.tsa, accept: ["email"] });
  const pack = join(tempDir(), "pack.zip");
  await stagewire("export", dir, "--out", pack);
  expect(await review(pack)).toMatchObject({ runs: 1, findings: [{ rule: "email" }] });
});

test("a folder without runs is not called clean", async () => {
  const dir = tempDir();
  mkdirSync(join(dir, "src"));
  await expect(review(dir)).rejects.toThrow("holds none");
});
