import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tempDir } from "../../support/project.js";
import { ok, rawServer } from "../../support/raw-server.js";
import {
  consumer,
  entries,
  expectVerifies,
  folderWith,
  installed,
  lastLine,
  manifest,
  minimalExample,
  program,
  recordsOf,
  succeed,
  tool,
} from "./consumer.js";

const minimal = minimalExample();
const withProgram = (name: string, more = {}) => folderWith({ [name]: program(name), ...more });

test("the minimal example and the command run", async () => {
  const dir = folderWith({ "minimal.js": minimal });
  await expectVerifies(dir, lastLine(await succeed(dir, "node", ["minimal.js"])));
  expect(await succeed(dir, "npx", ["--no", "--", "stagewire", "--version"])).toContain(manifest.version);
});

test("the package holds its licence and its README, and no source or test", () => {
  const files = readdirSync(installed).filter((name) => name !== "node_modules");
  expect(files.sort()).toEqual(["CHANGELOG.md", "LICENSE", "README.md", "dist", "docs", "package.json", "schemas"]);
});

test.for([
  ["dist/vendor/zip-writer.cjs", "compress-commons"],
  ["dist/vendor/zip.cjs", "@zip.js/zip.js"],
  ["dist/vendor/pkijs.cjs", "bytestreamjs"],
  ["dist/record.js", "ulid"],
  ["dist/commonjs/entry/record.js", "ulid"],
])("%s has the licence of %s, which is inside it", ([file, name]) => {
  const notices = readFileSync(join(installed, file), "utf8").split("/*! Bundled software").at(-1);
  expect(notices).toMatch(new RegExp(`^${name} [\\d.]+ \\(.+\\)$[^]*?Copyright`, "m"));
});

test("the parsers of strangers' files are installed packages, so `npm audit` sees them and an update reaches them", () => {
  const chunks = join(installed, "dist/chunks");
  const code = readdirSync(chunks)
    .map((file) => readFileSync(join(chunks, file), "utf8"))
    .join("");
  const sigstore = ["bundle", "protobuf-specs", "verify"].map((name) => `@sigstore/${name}`);
  for (const name of ["pkijs", "asn1js", "@noble/hashes", "yaml", "modern-tar", ...sigstore]) {
    expect(manifest.dependencies).toHaveProperty([name]);
    expect(code).toMatch(new RegExp(`(from ?|import\\()"${name}["/]`));
  }
});

test("verifying a run needs no package but @noble/hashes, and loads neither a large library nor the recorder", async () => {
  const dir = tempDir();
  const copy = join(dir, "node_modules/stagewire");
  const isNeeded = (path: string) =>
    !path.endsWith("vendor") && !(path.endsWith(".js") && /\bOpenRun ?= ?class\b/.test(readFileSync(path, "utf8")));
  cpSync(installed, copy, { recursive: true, filter: isNeeded });
  cpSync(join(consumer, "node_modules/@noble/hashes"), join(dir, "node_modules/@noble/hashes"), { recursive: true });
  const project = folderWith({ "minimal.js": minimal });
  const run = lastLine(await succeed(project, "node", ["minimal.js"]));
  expect(await succeed(project, "node", [join(copy, manifest.bin.stagewire), "verify", run])).toContain("PASS");
});

test("publint finds nothing", async () => {
  await succeed(consumer, tool("publint"), ["run", process.env.TARBALL!, "--strict"]);
});

test("@arethetypeswrong/cli finds nothing, with no rule ignored", async () => {
  const args = [process.env.TARBALL!, "--no-definitely-typed"];
  await succeed(consumer, tool("attw"), args);
});

describe("importing changes nothing", () => {
  test.for(entries)("%s", async (entry) => {
    expect(await succeed(withProgram("effects.js"), "node", ["effects.js", entry])).toBe("[]");
  });

  test("a module that does change things is caught", async () => {
    const noisy = 'globalThis.fetch = () => {}; process.on("SIGTERM", () => {});';
    const dir = withProgram("effects.js", { "noisy.js": noisy });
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
  const dir = withProgram("two-copies.js");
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
