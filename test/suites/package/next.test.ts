import { spawn } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { runsIn } from "../../integrations/register/support.js";
import { opened } from "../../integrations/server/support.js";
import { closedOrigin, ok, rawServer } from "../../support/raw-server.js";
import { consumer, expectVerifies, folderWith, nodeOf, recordsOf, succeed } from "./consumer.js";

/** Builds next-app with no configuration, so that the package is bundled, and serves it. */
async function serve(vendor: string, ...flags: string[]) {
  const dir = folderWith({ "package.json": '{ "private": true }' });
  cpSync(join(import.meta.dirname, "next-app"), dir, { recursive: true });
  // Turbopack follows no link out of the project.
  await succeed(dir, "sh", [
    "-c",
    'cp -al "$0" . 2>/dev/null || cp -a "$0" .',
    join(import.meta.dirname, "node_modules"),
  ]);
  const next = join(dir, "node_modules/next/dist/bin/next");
  const env = {
    NODE_ENV: "production",
    NEXT_TELEMETRY_DISABLED: "1",
    NEXT_IGNORE_INCORRECT_LOCKFILE: "1",
    VENDOR_URL: vendor,
  };
  expect(existsSync(join(consumer, "node_modules/@aws-sdk")), "the S3 SDK is absent").toBe(false);
  expect(await succeed(dir, "node", [next, "build", ...flags], env)).toContain("Compiled successfully");

  return { dir, origin: await start(dir, "node", env) };
}

async function start(dir: string, node: string, env: object) {
  const next = join(dir, "node_modules/next/dist/bin/next");
  const origin = await closedOrigin();
  const args = [next, "start", "--hostname", "127.0.0.1", "--port", new URL(origin).port];
  const server = spawn(node, args, {
    cwd: dir,
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "inherit"],
  });
  onTestFinished(() => void server.kill("SIGKILL"));
  await vi.waitFor(() => fetch(origin), { timeout: 120_000, interval: 200 });
  return origin;
}

/** The bytes of one side of an exchange, put together again from the run. */
function bytesOf(run: string, record, message) {
  const entry = [...record.inputs, ...record.outputs].find(({ name }) => name === message.body);
  return message.head + readFileSync(join(run, entry.file), "latin1");
}

test.each([["webpack"], ["Turbopack", "--turbopack"]])(
  "a Next.js production build by %s",
  async (bundler, ...flags) => {
    const vendor = await rawServer(({ path, received, send }) => send(ok(`${path}:${received.split("\r\n\r\n")[1]}`)));
    const { dir, origin } = await serve(vendor.origin, ...flags);
    await expectExactFetches(vendor, dir, origin);
    await expectRecordedRoute(dir, origin, bundler === "webpack" ? 200 : 3);
    expect(await (await fetch(`${origin}/check`, { method: "POST" })).json()).toMatchObject({ result: "PASS" });
    for (const major of [20, 22, 24, 26]) await expectRecordedByFlag(vendor.origin, dir, major);
  },
);

/** A route with no stagewire in it becomes a run, and one that records by itself gives just one, in the flag's store. */
async function expectRecordedByFlag(vendor: string, dir: string, major: number) {
  const store = join(dir, `flag-${major}`);
  const origin = await start(dir, nodeOf(major), {
    NODE_ENV: "production",
    NEXT_TELEMETRY_DISABLED: "1",
    NODE_OPTIONS: "--import stagewire/register",
    STAGEWIRE_DIR: store,
    VENDOR_URL: vendor,
  });
  const post = async (path: string) => (await fetch(origin + path, { method: "POST", body: "q" })).text();
  expect([await post(`/chat/flag${major}`), await post("/plain")]).toEqual([`flag${major};/echo:q`, "/echo:q"]);
  const [own, run] = await runsIn(store, 2);
  expect([own.complete, await own.sent()]).toEqual([true, `flag${major};/echo:q`]);
  expect([run.complete, await run.received(), await run.sent()]).toEqual([true, "q", "/echo:q"]);
  expect(run.record("request").stagewire.exchanges).toHaveLength(1);
}

async function expectExactFetches(vendor, dir: string, origin: string) {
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
}

async function expectRecordedRoute(dir: string, origin: string, atOnce: number) {
  const post = (id: string, body: BodyInit, signal?: AbortSignal) =>
    fetch(`${origin}/chat/${id}`, { method: "POST", body, signal });
  /** The route has `drain()` in `after`, and then names its run, which must be closed. */
  const runOf = (id: string) =>
    vi
      .waitFor(() => readFileSync(join(dir, `drained-${id}`), "utf8") || expect.fail(), {
        timeout: 120_000,
        interval: 100,
      })
      .then(opened);

  const ids = Array.from({ length: atOnce }, (_, i) => String(i));
  const answers = await Promise.all(ids.map(async (id) => (await post(id, `q${id}`)).text()));
  for (const id of ids) {
    const run = await runOf(id);
    expect(answers[Number(id)]).toBe(`${id};/echo:q${id}`);
    expect([run.complete, await run.received(), await run.sent()]).toEqual([true, `q${id}`, answers[Number(id)]]);
    expect(await run.stage("tool").result()).toBe(`/echo:q${id}`);
  }

  const form = new FormData();
  form.set("file", new Blob(["scan ".repeat(100_000)]));
  expect(await (await post("upload", form)).text()).toBe("upload;/echo:500000");
  expect(await (await runOf("upload")).received()).toContain("scan ".repeat(100_000));

  expect((await post("throw", "")).status).toBe(500);
  expect((await runOf("throw")).record("request").outcome).toMatchObject({ class: "error", body: "it threw" });

  const client = new AbortController();
  await (await post("stall", "", client.signal)).body!.getReader().read();
  client.abort();
  const left = await runOf("stall");
  expect([left.complete, left.outcomes.request, await left.sent()]).toEqual([false, "error", "stall;"]);
}
