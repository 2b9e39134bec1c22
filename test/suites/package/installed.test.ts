import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { root, tempDir } from "../../support/project.js";
import { ok, rawServer } from "../../support/raw-server.js";
import {
  consumer,
  entries,
  expectVerifies,
  folderWith,
  installed,
  lastLine,
  manifest,
  recordsOf,
  succeed,
} from "./consumer.js";

const minimal = readFileSync(join(root, "examples/minimal.js"), "utf8");
const program = (name: string) => ({ [name]: readFileSync(join(import.meta.dirname, "programs", name), "utf8") });

test("the minimal example and the command run", async () => {
  const dir = folderWith({ "minimal.js": minimal });
  await expectVerifies(dir, lastLine(await succeed(dir, "node", ["minimal.js"])));
  expect(await succeed(dir, "npx", ["--no", "--", "stagewire", "--version"])).toContain(manifest.version);
});

test("the package holds its licence and its README, and no source or test", () => {
  const files = readdirSync(installed).filter((name) => name !== "node_modules");
  expect(files.sort()).toEqual(["CHANGELOG.md", "LICENSE", "README.md", "dist", "docs", "package.json"]);
});

test("publint finds nothing", async () => {
  await succeed(consumer, join(import.meta.dirname, "node_modules/.bin/publint"), [
    "run",
    process.env.TARBALL!,
    "--strict",
  ]);
});

test("@arethetypeswrong/cli finds nothing, with no rule ignored", async () => {
  const args = [process.env.TARBALL!, "--no-definitely-typed"];
  await succeed(consumer, join(import.meta.dirname, "node_modules/.bin/attw"), args);
});

test.for([20, 22, 24, 26])("on Node %i every entry point can be required, and a fetch is captured", async (major) => {
  const node = join(process.env.TOOLS!, `node${major}/bin/node`);
  const dir = folderWith(program("required.cjs"));
  const server = await rawServer((exchange) => exchange.send(ok("yes")));
  expect(await succeed(dir, node, ["--version"])).toMatch(`v${major}.`);

  const run = await succeed(dir, node, ["required.cjs", server.origin, ...entries]);
  expect(recordsOf(run).ask.stagewire.exchanges[0].request.head).toBe(server.exchanges[0].received);
  const command = [join(installed, manifest.bin.stagewire), "verify", run, "--require", "artifacts,complete"];
  expect(await succeed(dir, node, command)).toContain("PASS");
});

describe("importing changes nothing", () => {
  test.for(entries)("%s", async (entry) => {
    expect(await succeed(folderWith(program("effects.js")), "node", ["effects.js", entry])).toBe("[]");
  });

  test("a module that does change things is caught", async () => {
    const noisy = 'globalThis.fetch = () => {}; process.on("SIGTERM", () => {});';
    const dir = folderWith({ ...program("effects.js"), "noisy.js": noisy });
    const changed = JSON.parse(await succeed(dir, "node", ["effects.js", "./noisy.js"]));
    expect(changed).toEqual(expect.arrayContaining(["globalThis.fetch", "listeners of SIGTERM"]));
  });
});

test("the recorder runs with no dependency installed", async () => {
  const dir = tempDir();
  cpSync(installed, join(dir, "node_modules/stagewire"), { recursive: true });
  writeFileSync(join(dir, "minimal.mjs"), minimal);
  await expectVerifies(consumer, lastLine(await succeed(dir, "node", ["minimal.mjs"])));
});

test("two installed copies share their runs, and capture each exchange once", async () => {
  const dir = folderWith(program("two-copies.js"));
  mkdirSync(join(dir, "library"));
  cpSync(installed, join(dir, "library/node_modules/stagewire"), { recursive: true });
  writeFileSync(join(dir, "library/index.js"), 'export * from "stagewire";');
  const { origin } = await rawServer((exchange) => exchange.send(ok(exchange.path)));

  const runs = (await succeed(dir, "node", ["two-copies.js", origin])).split("\n");
  expect(runs).toHaveLength(2);
  for (const run of runs) {
    const { first, second, third } = recordsOf(run);
    expect(first.stagewire.exchanges).toMatchObject([{ url: `${origin}/first`, state: "complete" }]);
    expect(second.stagewire.exchanges).toMatchObject([{ url: `${origin}/second`, state: "complete" }]);
    expect(JSON.stringify(second.assertions)).toContain('"seen":"/first"');
    expect(third.outcome).toMatchObject({ class: "refused", reason: "no evidence" });
    await expectVerifies(dir, run);
  }
});
