import { expect, test } from "vitest";
import { example, expectWhole, folderOf, pdf, shown } from "../../examples/support.js";
import { exec, root, stagewire } from "../../support/project.js";

async function expectBothVerifiersPass(dir: string) {
  await expectWhole(dir);
  const { code, stdout } = await exec("onetrace-verify", ["--require-artifacts", dir]);
  expect(code, stdout).toBe(0);
}

test("the LangChain chain is two linked stages, and its answer leads to a document", async () => {
  const { stdout, dir } = await example("langchain/main.ts");
  expect(stdout).toContain("Shipping is free");
  expect(stdout).toMatch(/^Shipping, bytes 0 to \d+: retrieved, prompted$/m);
  await expectBothVerifiersPass(dir);
  expect((await stagewire("show", dir, "retrieve")).stdout).toContain("Document {");
  expect(await shown(dir, "generate")).toMatchObject({ after: ["retrieve"], exchanges: [{ status: "200" }] });
});

test("`npm run demo` passes both verifiers, as one run and as two", async () => {
  const docs = folderOf({ "docs/a b/terms.pdf": pdf(["Refunds take 14 days."]), "docs/CON.md": "Shipping is free." });
  const demo = async (...args: string[]) => {
    const { code, stdout, stderr } = await exec(
      "npm",
      ["--prefix", root, "--ignore-scripts", "run", "demo", "--", ...args],
      { cwd: docs },
    );
    expect(code, stderr).toBe(0);
    const dir = stdout.trimEnd().split("\n").at(-1)!;
    await expectBothVerifiersPass(dir);
    return { stdout, dir };
  };
  expect((await demo("--docs", "docs", "How long do refunds take?")).stdout).toContain("Refunds take 14 days.");
  const ingest = await demo("--docs", "docs", "--ingest");
  expect((await demo("--index", ingest.dir, "Is shipping free?")).stdout).toContain("Shipping is free.");
});
