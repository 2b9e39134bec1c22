import { spawn } from "node:child_process";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { closedOrigin, ok, rawServer } from "../../support/raw-server.js";
import { expectVerifies, folderWith, recordsOf, succeed } from "./consumer.js";

const next = join(import.meta.dirname, "node_modules/next/dist/bin/next");

/** Builds next-app with no configuration, so that the package is bundled, and serves it. */
async function serve(vendor: string) {
  const dir = folderWith({ "package.json": '{ "private": true }' });
  cpSync(join(import.meta.dirname, "next-app"), dir, { recursive: true });
  symlinkSync(join(import.meta.dirname, "node_modules"), join(dir, "node_modules"));
  const env = {
    NODE_ENV: "production",
    NEXT_TELEMETRY_DISABLED: "1",
    NEXT_IGNORE_INCORRECT_LOCKFILE: "1",
    VENDOR_URL: vendor,
  };
  expect(await succeed(dir, "node", [next, "build"], env)).toContain("Compiled successfully");

  const origin = await closedOrigin();
  const args = [next, "start", "--hostname", "127.0.0.1", "--port", new URL(origin).port];
  const server = spawn("node", args, {
    cwd: dir,
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "inherit"],
  });
  onTestFinished(() => void server.kill("SIGKILL"));
  await vi.waitFor(() => fetch(origin), { timeout: 120_000, interval: 200 });
  return { dir, origin };
}

/** The bytes of one side of an exchange, put together again from the run. */
function bytesOf(run: string, record, message) {
  const entry = [...record.inputs, ...record.outputs].find(({ name }) => name === message.body);
  return message.head + readFileSync(join(run, entry.file), "latin1");
}

test("a route of a Next.js production build records its fetches exactly, each in its own stage", async () => {
  const vendor = await rawServer(({ path, received, send }) => send(ok(`${path}:${received.split("\r\n\r\n")[1]}`)));
  const { dir, origin } = await serve(vendor.origin);
  const ask = async (question: string) => (await fetch(`${origin}/ask?q=${question}`)).json();

  const first = await ask("first");
  expect(recordsOf(first.dir).catalogue.stagewire.exchanges).toMatchObject([{ url: `${vendor.origin}/catalogue` }]);
  await expectVerifies(dir, first.dir);

  const checks = ["second", "third", "fourth"].map(async (question) => {
    const { value, dir: run } = await ask(question);
    expect(value).toEqual([`/search:${question}`, `/generate:${question}`, "/catalogue:"]);
    const records = recordsOf(run);
    for (const name of ["search", "generate"]) {
      const real = vendor.exchanges.find(({ sent }) => sent.endsWith(`/${name}:${question}`));
      const { exchanges } = records[name].stagewire;
      expect(exchanges).toHaveLength(1);
      expect(bytesOf(run, records[name], exchanges[0].request)).toBe(real?.received);
      expect(bytesOf(run, records[name], exchanges[0].response)).toBe(real?.sent);
    }
    expect(records.catalogue.stagewire.exchanges ?? [], "a cache hit makes no exchange").toEqual([]);
    await expectVerifies(dir, run);
  });
  await Promise.all(checks);
  expect(vendor.exchanges.filter(({ path }) => path === "/catalogue")).toHaveLength(1);

  expect(await (await fetch(`${origin}/check`, { method: "POST" })).json()).toMatchObject({ result: "PASS" });
});
