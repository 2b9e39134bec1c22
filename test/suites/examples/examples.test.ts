import { spawn } from "node:child_process";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { example, expectWhole, folderOf, pdf, shown } from "../../examples/support.js";
import { exec, root, stagewire, tempDir } from "../../support/project.js";

async function expectBothVerifiersPass(dir: string) {
  await expectWhole(dir);
  const { code, stdout } = await exec("onetrace-verify", ["--require-artifacts", dir]);
  expect(code, stdout).toBe(0);
}

describe("Express", () => {
  async function serve() {
    const options = { cwd: tempDir(), env: { ...process.env, PORT: "0" } };
    const server = spawn(process.execPath, [join(root, "examples/express/server.js")], options);
    onTestFinished(() => void server.kill());
    const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
    const nextLine = async () => (await lines.next()).value as string;
    const [url] = /http:.*\/ask/.exec(await nextLine())!;
    return { ask: (q: string) => fetch(`${url}?${new URLSearchParams({ q })}`), nextRun: nextLine };
  }

  test("gives each of several streams at once its own whole run", async () => {
    const { ask, nextRun } = await serve();
    const questions = { "When are refunds paid?": "14 days", "Is shipping free?": "50 euros", "Tracking?": "email" };
    const responses = await Promise.all(Object.keys(questions).map(ask));
    const answers = await Promise.all(responses.map((response) => response.text()));
    expect(answers).toEqual(Object.values(questions).map((words) => expect.stringContaining(words)));

    for (const dir of [await nextRun(), await nextRun(), await nextRun()]) {
      await expectBothVerifiersPass(dir);
      const answer = answers[responses.findIndex(({ headers }) => headers.get("x-run-id") === basename(dir))];
      const { after, exchanges } = await shown(dir, "generate");
      expect(exchanges).toMatchObject([{ modelCall: { streamed: true, text: answer!.trimEnd() } }]);
      expect(after).toContain(answer!.includes("email") ? "search-faq" : "search-policies");
      const rederived = await stagewire("rederive", dir, "--module", join(root, "examples/express/pipeline.js"));
      expect(rederived.code, rederived.stdout).toBe(0);
    }
  });

  test("closes the run of a client that hangs up, and goes on serving", async () => {
    const { ask, nextRun } = await serve();
    await (await ask("When are refunds paid?")).body!.cancel();
    expect((await stagewire("verify", await nextRun())).code).toBe(0);
    expect((await ask("")).status).toBe(400);
  });
});

test("the AI SDK's loop is one stage with two model turns and a tool call inside it", async () => {
  const { stdout, dir } = await example("ai-sdk/main.js");
  expect(stdout).toContain("a warranty of five years");
  await expectBothVerifiersPass(dir);
  expect((await shown(dir)).stages).toMatchObject([
    { node: "search-handbook", parent: "agent", trust: { inputs: ["model-generated"] } },
    {
      node: "agent",
      exchanges: [
        { modelCall: { toolCalls: [{ name: "searchHandbook" }] } },
        { modelCall: { text: expect.stringContaining("five years") } },
      ],
    },
  ]);
});

test("the LangChain chain is three linked stages", async () => {
  const { stdout, dir } = await example("langchain/main.js");
  expect(stdout).toContain("Shipping is free");
  await expectBothVerifiersPass(dir);
  expect((await stagewire("show", dir, "retrieve")).stdout).toContain("Document {");
  expect(await shown(dir, "generate")).toMatchObject({ after: ["assemble"], exchanges: [{ status: "200" }] });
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
