import { appendFileSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stage } from "../../src/entry/record.js";
import { cli, exec, root, stagewire, tempDir } from "../support/project.js";
import { sampleOf, slowTest } from "../support/slow.js";
import { receipt, record, serve } from "./support.js";

/** A project that has stagewire installed, and one file. */
function moduleWith(source: string, name = "pipeline.ts") {
  const dir = tempDir();
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(root, join(dir, "node_modules/stagewire"));
  writeFileSync(join(dir, name), source);
  return join(dir, name);
}

const OPTIONS = JSON.stringify(receipt());
const doubled = (input = 2) =>
  record(
    stage("double", (n) => n * 2, receipt()),
    { input },
  );
const doubling = (factor: string) => `
  import { stage } from "stagewire";
  console.log("loading");
  setInterval(() => {}, 1000);
  export default stage("double", (n: number): number => (process.stdout.write("noise"), n * ${factor}), ${OPTIONS});`;

test.each(["rederive", "replay"])(
  "%s loads TypeScript, keeps its JSON clean, ends, and exits 0 or 1",
  async (command) => {
    const { dir, id, head } = await doubled();
    const held = await stagewire(command, dir, "--module", moduleWith(doubling("2")), "--json");
    expect(JSON.parse(held.stdout)).toMatchObject({ run: { id, head }, summary: { result: "PASS" } });
    expect(held).toMatchObject({ code: 0, stderr: "loading\nnoise" });
    const failed = await stagewire(command, dir, "--module", moduleWith(doubling("3")));
    expect(failed).toMatchObject({ code: 1, stdout: expect.stringContaining("result 4 → 6") });
  },
);

slowTest.each([
  ["p.cjs", `module.exports = require("stagewire").stage("double", (n) => n * 2, ${OPTIONS});`],
  ["p.cjs", `exports.default = require("stagewire").stage("double", (n) => n * 2, ${OPTIONS});`],
  [
    "p.mjs",
    `\uFEFFimport { stage } from "stagewire";\r\nawait 0;\r\nexport default stage("double", (n) => n * 2, ${OPTIONS});`,
  ],
])("%s loads: %s", async (name, source) => {
  const [{ dir }, file] = [await doubled(), moduleWith(source, name)];
  const results = await Promise.all(["rederive", "replay"].map((command) => stagewire(command, dir, "--module", file)));
  expect(results).toMatchObject([{ code: 0 }, { code: 0 }]);
});

test.each(
  sampleOf(
    [
      ["rederive", "export const nothing = 1;", "no receipt could be called again"],
      ["replay", "export const nothing = 1;", "has no default export"],
      ["replay", "export default (", "could not be loaded"],
      ["replay", "export default () => process.exit(0);", "ended the process before the check was over"],
      ["replay", "export default () => new Promise(() => setTimeout(() => null.x));", "nothing caught its error"],
    ],
    3,
  ),
)("%s exits 2 and leaves no scratch folder for: %s", async (command, source, message) => {
  const TMPDIR = tempDir();
  const args = [cli, command, (await doubled()).dir, "--module", moduleWith(source)];
  const { code, stdout, stderr } = await exec(process.execPath, args, { env: { TMPDIR } });
  expect(stdout + stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([code, readdirSync(TMPDIR)]).toEqual([2, []]);
});

slowTest("a pipeline that never ends is a failure", async () => {
  const file = moduleWith("export default () => new Promise(() => {});");
  const result = await stagewire("replay", (await doubled()).dir, "--module", file, "--timeout", "0.1");
  expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining("the pipeline did not end") });
});

slowTest("a TypeScript module's path aliases are those of its tsconfig.json", async () => {
  const file = moduleWith('export * as stages from "@/double";');
  writeFileSync(join(file, "../double.ts"), doubling("2"));
  writeFileSync(join(file, "../tsconfig.json"), '{ "compilerOptions": { "paths": { "@/*": ["./*"] } } }');
  expect(await stagewire("rederive", (await doubled()).dir, "--module", file)).toMatchObject({ code: 0 });
});

test("a run that does not verify is refused before any code is loaded", async () => {
  const [good, { dir }] = [await doubled(), await doubled()];
  const [folder] = readdirSync(join(dir, "artifacts"));
  appendFileSync(join(dir, "artifacts", folder, readdirSync(join(dir, "artifacts", folder))[0]), " ");
  const file = moduleWith(doubling("2"));
  for (const args of [
    ["rederive", dir, "--module", file],
    ["replay", dir, "--module", file],
    ["diff", good.dir, dir],
  ]) {
    expect(await stagewire(...args)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(/^stagewire: .* does not verify/),
    });
  }
});

test("a missing module or run is named", async () => {
  const { dir } = await doubled();
  expect(await stagewire("replay", dir)).toMatchObject({ code: 2, stderr: expect.stringContaining("--module FILE") });
  expect((await stagewire("rederive", dir, "--module", "no.ts")).stderr).toContain("There is no file no.ts");
  expect((await stagewire("diff", dir, join(dir, "nowhere"))).stderr).toContain("There is no run at");
});

test("a missing module is refused before any run is read", async () => {
  const { dir } = await doubled();
  for (const args of [
    ["replay", dir, "--tag", "no=run"],
    ["replay", join(dir, "none")],
    ["rederive", join(dir, "none")],
  ])
    expect((await stagewire(...args, "--module", "no.ts")).stderr).toContain("There is no file no.ts");
});

slowTest("what a module does as it loads is offline too, and fails nothing", async () => {
  const server = await serve((_, response) => response.end());
  const file = moduleWith(`await fetch("${server.url}").catch(() => {});${doubling("2")}`);
  const { code, stdout } = await stagewire("replay", (await doubled()).dir, "--module", file);
  expect([code, server.received()]).toEqual([0, 0]);
  expect(stdout).toContain("none sent");
});

test("diff prints the cause, what it ignored, and no control character of a run", async () => {
  const top = (topK) => record(() => stage("top", () => ({ "\x1b[2J": topK, took: topK }), receipt({ topK }))());
  const [a, b] = [await top(5), await top(3)];
  const { code, stdout } = await stagewire("diff", a.dir, b.dir, "--ignore", "took");
  expect(code).toBe(1);
  for (const text of ["top  FIRST DIFFERENCE", "setting topK 5 → 3", "took (--ignore), in top"])
    expect(stdout).toContain(text);
  expect(stdout).not.toContain("\x1b");
  const same = await stagewire("diff", a.dir, join(a.dir, "MANIFEST.json"), "--json");
  expect([same.code, JSON.parse(same.stdout).summary.result]).toEqual([0, "PASS"]);
});

slowTest("an error of the module's after the check leaves the verdict's exit code alone", async () => {
  // The module fails at the moment when the command stops watching it.
  const source = `import { stage } from "stagewire";
    const [during] = process.listeners("uncaughtException");
    process.on("removeListener", (_, removed) => removed === during && process.nextTick(() => null.x));
    export default stage("double", (n) => n * 2, ${OPTIONS});`;
  const result = await stagewire("replay", (await doubled()).dir, "--module", moduleWith(source, "p.mjs"));
  expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining("After the check, nothing caught") });
});
