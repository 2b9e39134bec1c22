import { readdirSync, readFileSync } from "node:fs";
import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { describe, expect, test } from "vitest";
import { stage } from "../../src/entry/record.js";
import { recognise } from "../../src/redact/recognise.js";
import { Secrets } from "../../src/redact/secrets.js";
import { mask } from "../../src/redact/spans.js";
import { allBytes, record } from "../record/support.js";
import { ok, rawServer } from "../support/raw-server.js";
import { ANSWERS, hex, noise, privateKey, stars, TEXTS, TOKENS } from "./samples.js";

const echo = stage("echo", (value) => value);
const cutBytes = (text: string) => String(mask(Buffer.from(text), new Secrets().find(Buffer.from(text))));
const inJson = (text: string) => JSON.stringify({ text: `é\n${text}\nend` });
const CARRIERS = [
  (text: string) => text,
  inJson,
  (text) => inJson(inJson(text)),
  (text) => inJson(inJson(inJson(text))),
];

describe("in a string or a body, and in JSON up to three deep", () => {
  // A new secret each time, or the first finding would make the others known.
  function expectCut(make: () => string, write: (secret: string) => string) {
    for (const carry of CARRIERS) {
      for (const cut of [cutBytes, (text: string) => new Secrets().cutText(text)]) {
        const secret = make();
        const text = carry(write(secret));
        const left = cut(text);
        expect(left).not.toContain(secret.slice(-12));
        expect(Buffer.byteLength(left)).toBe(Buffer.byteLength(text));
        expect(left.replaceAll("*", "").length).toBeGreaterThanOrEqual(text.length - secret.length - 14);
        if (carry !== CARRIERS[0]) JSON.parse(left);
        expect(cut(left)).toBe(left);
      }
    }
  }

  test.each(Object.entries(TOKENS))("a token of %s is cut", (_, make) => expectCut(make, (token) => `${token} works.`));

  test.each(Object.entries(TEXTS))("a secret in %s is cut", (_, write) => expectCut(() => hex(36), write));

  test.each(["ed25519", "ec", "rsa"] as const)("every line of an %s key is cut, also if it is broken off", (type) => {
    const pem = privateKey(type);
    const lines = pem.trim().split("\n").slice(1, -1);
    for (const carry of CARRIERS) {
      expect(cutBytes(carry(pem))).toBe(carry(lines.reduce((text, line) => text.replace(line, stars(line)), pem)));
      expect(cutBytes(carry(pem.replaceAll("\n", "\r\n")))).not.toContain(lines.at(-1));
      const shortened = `${pem.slice(0, 70)} and so on`;
      expect(cutBytes(carry(shortened))).toBe(carry(shortened.replace(lines[0].slice(0, 42), stars)));
    }
  });
});

test.each([
  ['{"password":"correct \\"horse\\" battery"}', '{"password":"*************************"}'],
  ['{"auth":{"user":"mailer","pass":"swordfish"}}', '{"auth":{"user":"mailer","pass":"*********"}}'],
  ["Server=db;Password=swordfish;Encrypt=true", "Server=db;Password=*********;Encrypt=true"],
  ["host=db password=hunter2 port=5432", "host=db password=******* port=5432"],
  ["DB_PASSWORD=swordfish", "DB_PASSWORD=*********"],
  ["p@ss#1", "******"].map((password) => `mysql://root:${password}@db/app`),
  ['{"password":"<swordfish>"}', '{"password":"***********"}'],
  ['{"password":"broken of', '{"password":"*********'],
])("a plain password is cut from %s", (text, left) => expect(cutBytes(text)).toBe(left));

test.each<[string, (key: string) => unknown]>([
  ["a list of cookies", (key) => ({ "set-cookie": [`sid=${key}; Path=/`] })],
  ["a list of headers", (key) => ({ authorization: [`Token ${key}`] })],
  ["raw headers", (key) => ({ rawHeaders: ["Host", "a", "X-Api-Key", key] })],
  ["a name and a value", (value) => [{ name: "x-api-key", value }]],
  ["a map of keys", (key) => ({ secrets: new Map([["search", key]]) })],
  ["a list of keys", (key) => ({ apiKeys: [{ id: "k1", value: key }] })],
  ["bytes", (key) => ({ privateKey: Buffer.from(key) })],
  ["a name with a suffix", (key) => ({ API_KEY_PROD: key })],
  ["an object's key", (key) => ({ [`postgres://app:${key}@db/main`]: 1 })],
])("a secret is cut from %s in a value", async (_, hold) => {
  const key = hex(36);
  const recorded = await record(() => echo(hold(key)));
  expect(allBytes(recorded.dir)).not.toMatch(new RegExp(`${key}|${btoa(key)}`));
  expect(recorded.entry("echo", "result").cuts).toHaveLength(1);
});

test.each(Object.entries(ANSWERS))(
  "the answer of %s is cut, and its secret from the rest of the run",
  async (_, answer) => {
    const [fetched, given] = ["correct horse battery", "plain words for a key"];
    const server = await rawServer(({ send }) => send(ok(JSON.stringify(answer(fetched)))));
    const get = stage("get", async () => (await fetch(server.origin)).json());
    const { dir } = await record(async () => [await get(), echo(answer(given)), echo(`${fetched}, ${given}`)]);
    for (const secret of [fetched, given]) expect(allBytes(dir)).not.toMatch(new RegExp(`${secret}|${btoa(secret)}`));
  },
);

test("secretlint finds much in what the application had, and nothing in the run", async () => {
  async function lint(content: string) {
    const { messages } = await lintSource({
      source: { content, filePath: "a.txt", ext: ".txt", contentType: "text" },
      options: { config: { rules: rules.map((rule) => ({ id: rule.meta.id, rule })) }, noPhysicFilePath: true },
    });
    const uncut = messages.filter(({ range }) => !content.slice(...range).includes("****"));
    return new Set(uncut.map(({ ruleId }) => ruleId.replace(/.*-rule-/, "")));
  }
  const text = [
    ...Object.values(TOKENS).map((make) => make()),
    ...Object.values(TEXTS).map((write) => write(noise(36))),
    `aws_secret_access_key = ${noise(40)}`,
    privateKey("rsa"),
  ].join("\n");
  // Its rule for Google looks at a file's name, and the other is no rule.
  const all = rules.map(({ meta }) => meta.id.replace(/.*-rule-/, "")).filter((id) => !/gcp|filter-comments/.test(id));
  expect(await lint(text)).toEqual(new Set(all));
  const { dir } = await record(() => [echo(text), echo({ text })]);
  expect(await lint(allBytes(dir))).toEqual(new Set());
});

describe("ordinary content stays", () => {
  test.each([
    "Use sk-learn-classification-tutorial-2024, hf_hub_download_with_retries or npm_package_config_registry_default_value.",
    `pk_live_${noise(24)} sk-your-key-goes-here-1234 ghp_${"x".repeat(36)}`,
    `Connect with postgres://user:password@host/db or https://app:\${PASSWORD}@host, and mail https://a.example:8080,me@b.example`,
    "git@example.org:a/b.git ssh://git@example.org/a https://example.org/@handle",
    "const client = new Client({ apiKey: process.env.API_KEY, token: getToken(2), password: 'your password' });",
    'client = Client(api_key=os.environ["KEY"], password=password, token=token)',
    "interface Login { password: string; token?: string }",
    "Password: at least 12 characters. The secret: patience. Authorization: pending. Key: C major.",
    "Send Authorization: Bearer YOUR_API_KEY, or export API_KEY=<key> or API_KEY=$KEY. Bearer instruments are Basic training.",
    "/settings?key=shipping-policy&page_token=CgwI1234567890abcdef&sort_key=a1b2c3d4e5f6a7b8",
    `{"signature":"${noise(200)}","thoughtSignature":"${noise(200)}","id":"msg_${noise(24)}","key":"${hex(64)}"}`,
    `{"encrypted_content":"${noise(40)}-sk-${noise(40)}_hf_${noise(40)}"}`,
    '{"password":{"type":"string","description":"The password"},"required":["password","address1"]}',
    `{"auth":{"sub":"${hex(32)}","tenant":"${hex(32)}"},"credentials":{"clientId":"${hex(32)}"},"pass":"true"}`,
    '{"authorization":"pending-manager-approval","credentials":"same-origin","cookie":"chocolate chip"}',
    '{"tokens":["Hello","addEventListener"],"max_tokens":"4096","prompt_cache_key":"a1b2c3d4e5f6a7b8"}',
    `<Contents><Key>reports/${hex(32)}.pdf</Key><NextContinuationToken>${noise(40)}</NextContinuationToken></Contents>`,
    `{"keys":[{"kid":"${hex(32)}","n":"${noise(64)}"}],"cache":{"keys":["${hex(32)}"]}}`,
    "A key file begins with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----.",
  ])("%s", (text) => {
    expect([cutBytes(text), cutBytes(inJson(text))]).toEqual([text, inJson(text)]);
  });

  test("in every page of the manual", () => {
    const root = new URL("../../", import.meta.url);
    const pages = readdirSync(new URL("docs", root), { recursive: true }).map((name) => `docs/${name}`);
    for (const page of ["README.md", ...pages.filter((name) => name.endsWith(".md"))]) {
      const text = readFileSync(new URL(page, root), "utf8");
      const found = [text, inJson(text)].flatMap((each) =>
        recognise(each).map(({ start, end }) => each.slice(start, end)),
      );
      expect({ page, found }).toEqual({ page, found: [] });
    }
  });
});

// Were any rule quadratic, one of these would take minutes.
test.each([
  ...[
    "key=",
    "?key=",
    "token:",
    "password=a(",
    "Cookie:",
    'token":"',
    'token\\":\\"',
    "secrets:{",
    'secrets":["',
    "token>",
  ],
  ...[
    "\\",
    "://a:",
    "sk-",
    "eyJ",
    "eyJaaaaaaaaa.",
    "Bearer ",
    "123456:",
    "%3A",
    "-----BEGIN PRIVATE KEY-----",
    '{"SecretString":',
  ],
])("a token is found after half a megabyte of %j", (unit) => {
  const token = TOKENS.GitHub();
  expect(cutBytes(`${unit.repeat(2 ** 19 / unit.length)}\n${token}`).endsWith(stars(token.slice(4)))).toBe(true);
});
