// The project in which need_consumer has installed the packed package.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { expect } from "vitest";
import { exec, root } from "../../support/project.js";

export const consumer = process.env.CONSUMER as string;

export const installed = join(consumer, "node_modules/stagewire");

export const manifest = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));

/** Those that are imported for their names. `stagewire/register` has none, and is there to change the process. */
export const entries = Object.keys(manifest.exports)
  .filter((path) => !path.endsWith(".json") && path !== "./register")
  .map((path) => `stagewire${path.slice(1)}`);

/** A new folder from which `stagewire` resolves. It goes when the suites end. */
export function folderWith(files: Record<string, string> = {}) {
  const dir = mkdtempSync(join(consumer, "folder-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  return dir;
}

/** The text of a file of programs/. */
export const program = (name: string) => readFileSync(join(import.meta.dirname, "programs", name), "utf8");

/** examples/minimal.ts as JavaScript. */
export const minimalExample = () =>
  transformSync(readFileSync(join(root, "examples/minimal.ts"), "utf8"), { loader: "ts" }).code;

export const nodeOf = (major: number) => join(process.env.TOOLS!, `node${major}/bin/node`);

/** A command that this suite's own package.json brings. */
export const tool = (name: string) => join(import.meta.dirname, "node_modules/.bin", name);

/** The output of a program that must succeed. */
export async function succeed(cwd: string, program: string, args: string[], env: object = {}) {
  const { code, stdout, stderr } = await exec(program, args, { cwd, env: { NO_COLOR: "1", ...env } });
  expect(code, `${program} ${args.join(" ")}\n${stdout}\n${stderr}`).toBe(0);
  return stdout.trim();
}

/** Runs the command that the project at `cwd` has installed. `--no` keeps npx from fetching any other. */
export async function expectVerifies(cwd: string, run: string, require = "artifacts,complete") {
  const report = await succeed(cwd, "npx", ["--no", "--", "stagewire", "verify", run, "--require", require, "--json"]);
  expect(JSON.parse(report).summary.result).toBe("PASS");
}

export function recordsOf(run: string) {
  const read = (file: string) => JSON.parse(readFileSync(join(run, file), "utf8"));
  return Object.fromEntries(read("MANIFEST.json").chain.map(({ stage, file }) => [stage, read(file)]));
}

export const lastLine = (text: string) => text.slice(text.lastIndexOf("\n") + 1);

/** Strict, and with the declarations of libraries checked too. Gives the compiler's complaints. */
export async function typeCheck(dir: string, options: object) {
  const compilerOptions = { strict: true, noEmit: true, target: "es2022", types: ["node"], ...options };
  writeFileSync(join(dir, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  const { code, stdout, stderr } = await exec(join(root, "node_modules/.bin/tsc"), ["--pretty", "false"], { cwd: dir });
  return code === 0 ? "" : `${stdout}${stderr}` || `tsc ended with ${code}`;
}
