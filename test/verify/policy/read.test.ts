import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readPolicy } from "../../../src/entry/verify.js";
import { fitsAny } from "../../../src/verify/policy/policy.js";
import { root, stagewire, tempDir } from "../../support/project.js";

const HEAD = `sha256:${"ab".repeat(32)}`;
const FILE = `# Q3
require: [artifacts, complete]
boundaries: [database]
models: ["gpt-4.1*", 4.10]
origins:
  - https://api.openai.com
stages: [guard]
before: { refund: [approve] }
trust: { refund: operator-authored }
neverCopied: { retrieve: [system, send_email.to] }
maxWindow: 24h
minRetention: 180d
hold: [01MAQHK6JR4VXXXWYVCYSS8G4A]
extends: ${HEAD}
draw: { seed: 007, count: 25, head: "${HEAD}", since: 2026-07-01, until: 2026-10-01 }
`;
const POLICY = {
  require: ["artifacts", "complete"],
  boundaries: ["database"],
  models: ["gpt-4.1*", "4.10"],
  origins: ["https://api.openai.com"],
  stages: ["guard"],
  before: { refund: ["approve"] },
  trust: { refund: "operator-authored" },
  neverCopied: { retrieve: ["system", "send_email.to"] },
  maxWindow: "24h",
  minRetention: "180d",
  hold: ["01MAQHK6JR4VXXXWYVCYSS8G4A"],
  extends: HEAD,
  draw: { seed: "007", count: 25, head: HEAD, since: "2026-07-01", until: "2026-10-01" },
};

test.each([
  ["YAML", FILE],
  ["YAML from Notepad", Buffer.from(`\uFEFF${FILE.replaceAll("\n", "\r\n")}`)],
  [
    "values as they are pasted",
    FILE.replace(HEAD, "AB".repeat(32)).replace("openai.com", "OpenAI.com:443/").replace("complete", "Complete"),
  ],
  ["JSON with tabs and a schema", JSON.stringify({ $schema: "policy.json", ...POLICY }, null, "\t")],
  ["YAML from a web page", FILE.replaceAll(" ", "\u00a0").replaceAll("\n", "\r")],
  ["an object", POLICY],
])("reads %s", async (_, source) => {
  expect(await readPolicy(source)).toEqual(POLICY);
});

test.each([
  ["stages: [a]\nmodel: [x]", "line 2: model is not a member. Choose from: require,"],
  ["\nmax_window: 1h", "line 2: max_window is not a member. Write maxWindow"],
  ["draw:\n  seed: a\n  sead: b", "line 3: draw.sead is not a member"],
  ["__proto__: {}", "line 1: __proto__ is not a member"],
  [
    "require:\n  - complete\n  - sined",
    'line 3: require takes one of artifacts, complete, signed, anchored, sourced, not "sined"',
  ],
  ["models:\nstages: [a]", "line 1: models takes a list"],
  ["before:\n  refund: approve", "line 2: before.refund takes a list"],
  ["trust: { refund: trusted }", "trust.refund takes one of"],
  ["minRetention: 6m", "takes a duration"],
  ["maxWindow: 24", "takes a duration"],
  ["origins: [api.openai.com]", "origins with no path"],
  ["origins: [https://api.openai.com/v1]", "origins with no path"],
  ["extends: sha256:abc", "takes a ledger head"],
  ["draw: { count: 0 }", "draw.count takes a whole number"],
  ["draw: { since: 2026-02-30 }", "draw.since takes a date"],
  ["draw:\n  since: 2026-10-01\n  until: 2026-07-01", "line 3: draw.until must be later"],
  ["stages: [a]\nstages: [b]", "line 2: Map keys must be unique"],
  ["before:\n\trefund: [a]", "line 2: Tabs are not allowed"],
  ["\nmodels: [*-mini]", "line 2: put quotes around"],
  ["stages: [a]\n---\nmodels: [b]", "line 2: it holds more than one"],
  ["# nothing yet", "it is empty"],
  ["policy.yaml", "not its path"],
  ["- models", "the file must hold names"],
  [Buffer.from("\uFEFFstages: [a]", "utf16le"), "Save it as UTF-8"],
  [Promise.resolve({ models: [] }), "not [object Promise]"],
  [{ before: new Map([["refund", ["approve"]]]) }, "not [object Map]"],
  [{ modles: [] }, "Not a policy: modles is not a member"],
  [`# ${"x".repeat(2 ** 20)}`, "longer than the limit"],
])("refuses mistake %#", async (source, message) => {
  await expect(readPolicy(source)).rejects.toMatchObject({
    code: "bad-policy",
    message: expect.stringContaining(message),
  });
});

test("the command names the file and the line, before it looks at any evidence", async () => {
  const file = join(tempDir(), "rules.yaml");
  writeFileSync(file, "stages: [a]\nholds: [b]");
  const { code, stderr } = await stagewire("verify", "no-such-run", "--policy", file);
  expect([code, stderr]).toEqual([2, expect.stringContaining("rules.yaml: Not a policy: line 2: holds")]);
});

test("a second policy is refused, and does not replace the first", async () => {
  const { code, stderr } = await stagewire("verify", "runs", "--policy", "a.yaml", "--policy", "b.yaml");
  expect([code, stderr]).toEqual([2, expect.stringContaining("once")]);
});

test("the schema has the members that are read, and no others", () => {
  const { properties } = JSON.parse(readFileSync(join(root, "schemas/policy.json"), "utf8"));
  expect(Object.keys(properties)).toEqual(["$schema", ...Object.keys(POLICY)]);
  expect(Object.keys(properties.draw.properties)).toEqual(Object.keys(POLICY.draw));
});

test.each([
  ["gpt-4.1*", "GPT-4.1-mini", true],
  ["gpt-4.1*", "gpt-401", false],
  ["gpt-4.1", "gpt-4.1-mini", false],
  ["https://*.openai.com", "https://api.openai.com.example", false],
  ["a*b*c", "a-b-c", true],
  ["ab*ba", "aba", false],
  ["a*b*b", "ab", false],
])("%s and %s", (pattern, text, fits) => {
  expect(fitsAny([pattern], text)).toBe(fits);
});
