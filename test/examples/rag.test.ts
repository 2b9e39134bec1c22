import { createPublicKey, hash, verify } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startStandIn } from "../../examples/shared/stand-in.ts";
import { root, stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { judged } from "../verify/policy/support.js";
import { example, expectWhole, folderOf, pdf, recordOf, shown } from "./support.js";

const demo = (args: string[], options = {}) => example("rag/demo.ts", args, options);
const module = ["--module", join(root, "examples/rag/pipeline.ts")];
const sha256 = (data: string | Buffer) => `sha256:${hash("sha256", data)}`;
const QUESTION = "How long do refunds take?";
const REFUNDS = "# Refunds 😀\r\n\r\nRefunds take 14 days. They go back to the card that paid.\r\n";

async function sourcesOf(dir: string) {
  expect((await stagewire("verify", dir, "--require", "sourced")).code).toBe(0);
  const { sources } = JSON.parse((await stagewire("sources", dir, "--json")).stdout);
  return sources.map(({ document, uses }: any) => [document, uses.join()]);
}

const documents = () =>
  folderOf({
    "policies/refunds é.md": REFUNDS,
    "shipping.html": "<h1>Shipping</h1><p>Shipping is free over 50 euros.</p>",
    "logo.png": "x",
  });

test("records ten stages, each with what its row asks", async () => {
  const docs = documents();
  writeFileSync(join(docs, "TERMS.PDF"), pdf(["Welcome.", "1"], ["Refunds of gifts take 30 days.", "2"]));
  // As under `npm run demo`, from the folder above the documents.
  const args = ["--docs", basename(docs), "--store", tempDir(), QUESTION];
  const { code, stdout, dir } = await demo(args, { cwd: root, env: { INIT_CWD: join(docs, ".."), USER: "clerk" } });
  expect(code).toBe(0);
  expect(stdout).toContain("skipped logo.png");
  expect(stdout).toMatch(/a stand-in.*\n\n {2}Refunds take 14 days\. \[1\]/);
  expect(stdout).toContain("TERMS.PDF, page 2");
  await expectWhole(dir);
  const neverCopied = { "externally-sourced": ["system", "generation.parameters"], "model-generated": ["generation"] };
  expect(await judged(dir, { neverCopied })).not.toMatch(/^FAIL/);
  expect(await judged(dir, { neverCopied: { "externally-sourced": ["system"] } })).toMatch(/^PASS/);
  expect(await judged(dir, { neverCopied: { "externally-sourced": ["generation.prompt"] } })).toMatch(
    /^FAIL.*30 days.*"conversion"/,
  );
  const badges = (await shown(dir)).stages.map(({ badge }: any) => badge[0]);
  // The last is the closing record, which holds the output.
  expect(badges.join("")).toBe("RRRRRRDRDRD");

  const custody = recordOf(dir, "custody");
  expect(custody.assertions).toMatchObject({ deposited_by: "clerk", deposited_at: expect.stringMatching(/Z$/) });
  expect(custody.inputs).toContainEqual(expect.objectContaining({ digest: sha256(REFUNDS), recipe: "R1" }));
  expect(Object.keys(recordOf(dir, "conversion").stagewire.config)).toContain("unpdf");

  const census = (await shown(dir, "cleaning")).outputs.find(({ name }: any) => name === "census").data;
  expect(census.totals).toEqual({ "page-number": 2, "running-header": 0, "invisible-character": 0, "blank-lines": 0 });
  const { parent, start, end, page } = census.exclusions[1];
  const converted = recordOf(dir, "conversion").outputs.find(({ digest }: any) => digest === parent);
  expect([page, String(readFileSync(join(dir, converted.file)).subarray(start, end))]).toEqual([2, "2\n"]);

  const chunking = recordOf(dir, "chunking");
  const lists = chunking.outputs.filter(({ role }: any) => role === "chunks");
  expect(lists.flatMap(({ name }: any) => JSON.parse(chunking.output(name)).chunks)).toHaveLength(4);
  expect(await sourcesOf(dir)).toEqual([
    ["TERMS.PDF", "retrieved,prompted,cited"],
    ["policies/refunds é.md", "retrieved,prompted,cited"],
  ]);
  expect(recordOf(dir, "retrieval").assertions).toMatchObject({
    query_digest: sha256(QUESTION),
    snapshot_digest: sha256(recordOf(dir, "indexing").output("snapshot")),
  });

  // The provider's signature holds for the stored bytes, so they are the ones that it sent.
  const call = recordOf(dir, "external-call");
  const key = createPublicKey({
    format: "jwk",
    key: { kty: "OKP", crv: "Ed25519", x: call.assertions.provider_signer },
  });
  const signature = Buffer.from(call.assertions.provider_signature, "base64url");
  expect(verify(null, call.output("http-1.response"), key, signature)).toBe(true);

  const assembly = recordOf(dir, "prompt-assembly");
  expect(assembly.assertions.ingredients.sources).toHaveLength(2);
  expect(recordOf(dir, "generation").assertions.prompt_digest).toBe(sha256(assembly.output("prompt")));
  expect(recordOf(dir, "verification").assertions.claim_totals).toMatchObject({ supported: "2", contradicted: "0" });
});

slowTest("with no arguments, answers from the project's docs", async () => {
  const { stdout, dir } = await demo([]);
  expect(stdout).toMatch(/Claims: [1-9] supported/);
  await expectWhole(dir);
});

slowTest("re-derives and replays with the documents and the server gone", async () => {
  const docs = documents();
  const { dir } = await demo(["--docs", docs, "--chunk-size", "40", "--top-k", "2", QUESTION]);
  rmSync(docs, { recursive: true });
  const rederived = await stagewire("rederive", dir, ...module, "--json");
  expect([rederived.code, JSON.parse(rederived.stdout).summary]).toMatchObject([0, { pass: 8, fail: 0 }]);
  const replayed = await stagewire("replay", dir, ...module);
  expect(replayed.code, replayed.stdout).toBe(0);
});

slowTest("ingests once and answers many times, citing the ingest run", async () => {
  const ingest = await demo(["--docs", documents(), "--ingest"]);
  const query = await demo(["--index", ingest.dir, "Is shipping free?"]);
  expect(query.stdout).toContain("Shipping is free over 50 euros.");
  await expectWhole(query.dir);
  const { id, head } = await shown(ingest.dir);
  expect((await shown(query.dir)).cites).toEqual([{ id, head }]);
  expect(await sourcesOf(query.dir)).toEqual([["shipping.html", "retrieved,prompted,cited"]]);

  const withdrawn = await demo(["--index", ingest.dir, "--withdraw", "shipping.html", "Is shipping free?"]);
  expect(withdrawn.stdout).toContain("The sources do not say.");
  await expectWhole(withdrawn.dir);

  writeFileSync(join(ingest.dir, "artifacts/05-indexing/snapshot"), "{}");
  expect(await demo(["--index", ingest.dir, "x"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/snapshot.*(digest|bytes)/),
  });
});

slowTest("--model asks the vendor that the environment names, and stores no key", async () => {
  const vendor = await startStandIn({ answerAs: "big-2026" });
  onTestFinished(vendor.close);
  const env = { OPENAI_BASE_URL: vendor.baseURL, OPENAI_API_KEY: "sk-canary-0123456789abcdef" };
  const { stdout, dir } = await demo(["--docs", documents(), "--model", "big", QUESTION], { env });
  expect(stdout).toContain("Answer (from big-2026)");
  const [exchange] = (await shown(dir, "generation")).exchanges;
  expect(exchange).toMatchObject({ url: `${vendor.baseURL}/chat/completions`, modelCall: { requestedModel: "big" } });
  const files = readdirSync(dir, { recursive: true }).map((file) => join(dir, String(file)));
  expect(files.filter((file) => statSync(file).isFile() && readFileSync(file).includes("canary"))).toEqual([]);
});

slowTest("a folder with nothing to read is a recorded refusal", async () => {
  const { code, stderr, dir } = await demo(["--docs", folderOf({ "a.docx": "x" }), QUESTION]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("a.docx: not Markdown")]);
  expect(recordOf(dir, "conversion").outcome.class).toBe("refused");
});

slowTest.each([
  [["--docs", "nowhere", "q"], "There is no folder"],
  [["--model", "big", "q"], "needs OPENAI_API_KEY"],
  [["--chunk-size", "ten"], "whole number"],
])("%j is refused in one line", async (args, message) => {
  const { code, stdout, stderr } = await demo(args, { env: { OPENAI_API_KEY: "" } });
  expect([code, stdout, stderr.split("\n")]).toEqual([2, "", [expect.stringContaining(message), ""]]);
});
