import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, vi } from "vitest";
import { freePort, stop, untilListening } from "../../suites/register/service.js";
import { root, tempDir } from "../../support/project.js";
import { opened } from "../server/support.js";

export const FLAG = ["--import", "stagewire/register"];
export const TAG_BY_USER = { "stagewire.config.mjs": "export default { tags: ({ json }) => ({ user: json?.user }) };" };

/** A folder from which `stagewire` resolves. */
export function project(files: Record<string, string> = {}) {
  const dir = tempDir();
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(root, join(dir, "node_modules/stagewire"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  return dir;
}

/** Starts a service in `dir`, beside a vendor that answers with what it is sent. */
export async function serve(dir: string, args: string[], { program = process.execPath, env = {} } = {}) {
  const vendor = createServer(async (request, response) => response.end(`You asked: ${await text(request)}`));
  await new Promise<void>((resolve) => vendor.listen(0, "127.0.0.1", resolve));
  const port = await freePort();
  const VENDOR = `http://127.0.0.1:${(vendor.address() as any).port}`;
  const child = spawn(program, args, { cwd: dir, env: { ...process.env, PORT: port, VENDOR, ...env }, detached: true });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].on("data", (chunk) => {
      output[name] += chunk;
    });
  }
  onTestFinished(async () => {
    // The whole group, with the children of npm, tsx or a cluster.
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, "SIGKILL");
    await stop(child, "SIGKILL");
    vendor.close().closeAllConnections();
  });
  await untilListening(child, port).catch(() => expect.fail(output.stderr));
  const origin = `http://127.0.0.1:${port}`;
  const post = (path: string, body: object | string) =>
    fetch(origin + path, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
  return { child, origin, output, post };
}

/** The runs of a store, oldest first, once it holds just so many and all are packed. */
export async function runsIn(store: string, count: number) {
  const files = () => (existsSync(store) ? readdirSync(store).filter((name) => !name.startsWith("_")) : []);
  await vi.waitFor(() => expect(files()).toEqual(Array(count).fill(expect.stringMatching(/\.tar\.br$/))), {
    timeout: 50_000,
    interval: 20,
  });
  const runs: Awaited<ReturnType<typeof opened>>[] = [];
  for (const name of files().sort()) runs.push(await opened(join(store, name.replace(".tar.br", ""))));
  return runs;
}
