// Each way to install, outside the checkout. The git URL gives the last commit, without uncommitted changes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { root, tempDir } from "../../support/project.js";
import { closedOrigin, ok, rawServer } from "../../support/raw-server.js";
import { entries, manifest, nodeOf, program, recordsOf, succeed, tool } from "./consumer.js";

const guide = readFileSync(join(root, "docs/guide.md"), "utf8");

/** The guide's first code block that begins with this file's name. */
const guideFile = (name: string) => guide.match(new RegExp(`^// ${name}\n[^]*?(?=^\`\`\`)`, "m"))![0];

const commit = await succeed(root, "git", ["rev-parse", "HEAD"]);
const SOURCES = { tarball: process.env.TARBALL!, "git URL": `git+${pathToFileURL(root)}#${commit}` };

/** As `du` counts, in whole blocks of 4 KiB, whatever this file system's are. */
function sizeOnDisk(dir: string) {
  return readdirSync(dir, { withFileTypes: true }).reduce((sum, entry) => {
    const path = join(dir, entry.name);
    return sum + (entry.isDirectory() ? 4096 + sizeOnDisk(path) : Math.ceil(lstatSync(path).size / 4096) * 4096);
  }, 0);
}

async function install(manager: string, source: string) {
  const dir = tempDir();
  // From git the package builds itself, which pnpm allows only for a URL and commit that the user lists.
  const pnpm = { onlyBuiltDependencies: [`stagewire@${SOURCES["git URL"]}`] };
  writeFileSync(join(dir, "package.json"), JSON.stringify({ private: true, pnpm }));
  await succeed(dir, manager === "pnpm" ? tool("pnpm") : manager, ["add", source]);
  return dir;
}

const command = (dir: string, node: string, ...args: string[]) =>
  succeed(dir, node, [join("node_modules/stagewire", manifest.bin.stagewire), ...args]);

async function expectLoads(dir: string, node: string, flags: string[]) {
  writeFileSync(join(dir, "loads.cjs"), program("loads.cjs"));
  const server = await rawServer((exchange) => exchange.send(ok("yes")));
  const run = await succeed(dir, node, [...flags, "loads.cjs", server.origin, ...entries]);
  expect(recordsOf(run).ask.stagewire.exchanges).toMatchObject([{ request: { head: server.exchanges[0].received } }]);
  expect(await command(dir, node, "verify", run, "--require", "artifacts,complete")).toContain("PASS");
}

async function expectServes(dir: string, node: string) {
  const model = await rawServer(({ send }) => send(ok('{"choices":[{"message":{"content":"In 14 days."}}]}')));
  const origin = await closedOrigin();
  const ports = { 3000: new URL(origin).port, 3001: new URL(model.origin).port };
  for (const name of ["notes.mjs", "server.mjs"]) {
    writeFileSync(
      join(dir, name),
      guideFile(name).replace(/\b300[01]\b/g, (port) => ports[port]),
    );
  }
  const args = ["--import", "stagewire/register", "server.mjs"];
  const server = spawn(node, args, { cwd: dir, stdio: ["ignore", "ignore", "inherit"] });
  onTestFinished(() => void server.kill("SIGKILL"));

  const request = { method: "POST", body: JSON.stringify({ user: "u-17", question: "Refunds?" }) };
  const response = await vi.waitFor(() => fetch(origin, request), { timeout: 120_000, interval: 100 });
  expect(await response.text()).toBe("In 14 days.\n");
  server.kill("SIGTERM");
  expect(await once(server, "exit")).toEqual([0, null]);
  const runs = readdirSync(join(dir, "runs"));
  expect(runs).toEqual([expect.stringMatching(/\.tar\.br$/)]);
  expect(await command(dir, node, "verify", `runs/${runs[0]}`, "--require", "artifacts,complete")).toContain("PASS");
}

// Each Node once. What an install holds does not depend on the Node that later runs it.
test.for([
  ["npm", "tarball", 20],
  ["pnpm", "tarball", 22],
  ["npm", "git URL", 24],
  ["pnpm", "git URL", 26],
] as const)(
  "%s, from the %s, on Node %i: at most 20 MB, loads, and runs the guide's service",
  async ([manager, source, major]) => {
    const [dir, node] = [await install(manager, SOURCES[source]), nodeOf(major)];
    expect(await succeed(dir, node, ["--version"])).toMatch(`v${major}.`);
    expect(sizeOnDisk(join(dir, "node_modules"))).toBeLessThanOrEqual(20_000_000);
    expect(await succeed(dir, join(dir, "node_modules/.bin/stagewire"), ["--version"])).toContain(manifest.version);
    await expectServes(dir, node);
    await expectLoads(dir, node, []);
    // Now `require` gets the CommonJS copy, which must share its runs with the other.
    await expectLoads(dir, node, ["--no-experimental-require-module"]);
  },
);
