import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { verify } from "../../../src/entry/verify.js";
import { opened } from "../../integrations/server/support.js";
import { exec, root, stagewire, tempDir } from "../../support/project.js";
import { closedOrigin } from "../../support/raw-server.js";

const folder = join(root, "examples/support-agent");
const argsFor = (file: string) => [
  "--import",
  join(folder, "node_modules/tsx/dist/loader.mjs"),
  join(folder, "src", file),
];

async function start(env: object = {}) {
  const cwd = tempDir();
  const service = spawn(process.execPath, argsFor("main.ts"), {
    cwd,
    env: { ...process.env, PORT: "0", MODEL: "", DATABASE_URL: "", REDIS_URL: "", ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(service, "exit");
  onTestFinished(() => void service.kill("SIGKILL"));
  const [hint] = await Promise.race([once(createInterface(service.stdout), "line"), exited]);
  const [origin] = /http:\/\/[\d.:]+/.exec(hint)!;
  const post = (user: string, path: string, body: object) => {
    const headers = { authorization: `Bearer demo-${user}`, "content-type": "application/json" };
    return fetch(origin + path, { method: "POST", headers, body: JSON.stringify(body) });
  };
  return {
    origin,
    post,
    store: join(cwd, "runs"),
    ask: (question: string) => post("ada", "/chat", { question }).then(answerOf),
    run: ({ id }) => opened(join(cwd, "runs", id)),
    async stop() {
      service.kill("SIGTERM");
      expect(await exited).toEqual([0, null]);
    },
  };
}

async function answerOf(response: Response) {
  const events = [...(await response.text()).matchAll(/event: (\w+)\ndata: (.*)/g)];
  const all = (name: string) => events.filter(([, event]) => event === name).map(([, , data]) => JSON.parse(data!));
  return { id: response.headers.get("x-answer-id")!, text: all("text").join(""), approval: all("approval")[0]?.id };
}

const callsOf = (run) => run.stages.map(({ node, outcome }) => `${run.record(node).instrument.id} ${outcome}`);

test("it type-checks", async () => {
  expect(await exec(join(folder, "node_modules/.bin/tsc"), [], { cwd: folder })).toMatchObject({ code: 0, stdout: "" });
});

test("a day of the service: answers, a refund, feedback, and SIGTERM in the middle of an answer", async () => {
  const { origin, post, ask, run, stop, store } = await start();
  const decide = (user, { approval }, approved) => post(user, `/approvals/${approval}`, { approved });
  expect((await fetch(`${origin}/health`)).status).toBe(200);
  expect((await post("nobody", "/chat", { question: "Hi" })).status).toBe(401);

  const [handbook, parcel, lost] = await Promise.all(
    ["How long do refunds take?", "Where is A-1001?", "Where is Z-9?"].map(ask),
  );
  expect([handbook!.text, parcel!.text]).toEqual([
    expect.stringContaining("14 days"),
    expect.stringContaining("Monday"),
  ]);

  const [first, second, others] = await Promise.all(
    ["A-1001", "A-1001", "A-1002"].map((order) => ask(`Refund ${order}`)),
  );
  expect((await decide("ada", first!, true)).status).toBe(403);
  const denied = await answerOf(await decide("sam", first!, false));
  expect((await decide("sam", first!, true)).status).toBe(404);
  const approved = await answerOf(await decide("sam", second!, true));
  expect(approved.text).toBe("Order A-1001 is refunded: 89 euros.");
  expect((await answerOf(await decide("sam", others!, true))).text).toContain("not this customer's");

  expect((await post("ben", `/answers/${handbook!.id}/feedback`, { helpful: false })).status).toBe(404);
  expect((await post("ada", `/answers/${handbook!.id}/feedback`, { helpful: false })).status).toBe(204);

  const underWay = await post("ada", "/chat", { question: "How long is the warranty?" });
  const [last] = await Promise.all([answerOf(underWay), stop()]);
  expect(last.text).toContain("five years");

  expect(await run(last)).toMatchObject({ closed: true, complete: true, tags: { customer: "ada" } });
  const answered = await run(handbook!);
  expect(callsOf(answered).sort()).toEqual([
    "request ok",
    "searchHandbook ok",
    "stand-in ok",
    "stand-in ok",
    "stand-in-embedder ok",
  ]);
  expect(await answered.everything()).not.toContain("demo-ada");
  expect(callsOf(await run(lost!))).toContain("trackParcel error");
  expect(callsOf(await run(denied))).toEqual(["stand-in ok", "request ok"]);
  expect(callsOf(await run(approved))).toEqual(["approve ok", "refund ok", "stand-in ok", "request ok"]);

  // The second turns send the history again, which is no copy into the system prompt or into a refund's order.
  const neverCopied = { "externally-sourced": ["system"], searchHandbook: ["system", "refund.order"] };
  const { rows } = await verify(store, { policy: { neverCopied, boundaries: ["socket", "process", "worker"] } });
  expect(
    new Set(
      rows.filter(({ name }) => name === "policy.neverCopied").map(({ result, detail }) => result === "PASS" || detail),
    ),
  ).toEqual(new Set([true]));

  const listed = async (...filters) => JSON.parse((await stagewire("ls", store, "--json", ...filters)).stdout).runs;
  expect(await listed()).toHaveLength(15);
  const [thumbsDown] = await listed("--tag", "helpful=false");
  expect((await stagewire("show", join(store, thumbsDown.id))).stdout).toMatch(new RegExp(`cites +${handbook!.id}`));
  expect((await stagewire("seal", store)).code).toBe(0);
  expect((await stagewire("verify", store, "--require", "complete")).code).toBe(0);

  const unpacked = tempDir();
  const unpack = "process.stdout.write(zlib.brotliDecompressSync(fs.readFileSync(process.argv[1])))";
  await exec("sh", ["-c", `node -e '${unpack}' "$0" | tar x`, `${answered.dir}.tar.br`], { cwd: unpacked });
  const { code, stdout } = await exec("onetrace-verify", ["--require-artifacts", unpacked]);
  expect(code, stdout).toBe(0);
});

async function postgres() {
  const [bin, data] = [join(process.env.TOOLS!, "postgres/bin"), tempDir()];
  const { port } = new URL(await closedOrigin());
  // PostgreSQL refuses to run as root.
  const uid = process.getuid!() || 65534;
  chownSync(data, uid, -1);
  const launch = (program: string, ...args: string[]) =>
    spawn(join(bin, program), args, { uid, cwd: data, stdio: "ignore" });
  expect(await once(launch("initdb", "--no-sync", "--username", "shop", data), "exit")).toEqual([0, null]);
  const server = launch("postgres", "-D", data, "-p", port, "-k", "", "-h", "127.0.0.1", "-F");
  onTestFinished(async () => void (await Promise.all([once(server, "exit"), server.kill("SIGINT")])));
  const isReady = async () =>
    expect((await exec(join(bin, "pg_isready"), ["-h", "127.0.0.1", "-p", port])).code).toBe(0);
  await vi.waitFor(isReady, { timeout: 60_000, interval: 100 });
  return `postgres://shop@127.0.0.1:${port}/postgres`;
}

test("with DATABASE_URL it uses a server, and its runs hold the queries", async () => {
  const { ask, run, stop } = await start({ DATABASE_URL: await postgres() });
  const answer = await ask("Is shipping free?");
  expect(answer.text).toContain("50 euros");
  await stop();
  const recorded = await run(answer);
  expect(callsOf(recorded)).toContain("postgres ok");
  expect(recorded.record("tool").coverage.boundaries).toEqual([]);
});

async function redis() {
  const { port } = new URL(await closedOrigin());
  const args = ["--bind", "127.0.0.1", "--port", port, "--save", ""];
  const server = spawn(join(process.env.TOOLS!, "redis/bin/redis-server"), args, { cwd: tempDir() });
  onTestFinished(() => void server.kill("SIGKILL"));
  for await (const line of createInterface(server.stdout)) if (line.includes("Ready to accept")) break;
  return `redis://127.0.0.1:${port}`;
}

test("with REDIS_URL a worker's job cites its request, has its tags and is erased with its customer", async () => {
  const REDIS_URL = await redis();
  const { ask, post, run, stop, store } = await start({ REDIS_URL });
  const ada = await ask("Is shipping free?");
  const ben = await answerOf(await post("ben", "/chat", { question: "Where is A-1002?" }));
  await stop();

  const worker = spawn(process.execPath, argsFor("worker.ts"), {
    cwd: join(store, ".."),
    env: { ...process.env, REDIS_URL },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(worker, "exit");
  onTestFinished(() => void worker.kill("SIGKILL"));
  const mails: string[] = [];
  for await (const line of createInterface(worker.stdout)) if (mails.push(line) === 2) worker.kill("SIGTERM");
  expect([mails, await exited]).toEqual([
    [`To ada: ${ada.text}`, `To ben: ${ben.text}`],
    [0, null],
  ]);

  const json = async (...args: string[]) => JSON.parse((await stagewire(...args, "--json")).stdout);
  const { runs: jobs } = await json("ls", store, "--cites", ada.id);
  expect(jobs).toMatchObject([{ stages: ["mail"], complete: true, tags: { customer: "ada" } }]);
  expect((await run(jobs[0])).closed).toBe(true);
  expect((await json("ls", store, "--has", "A-1002")).runs).toMatchObject([{ id: ben.id }]);
  const { erased } = await json("erase", store, "--tag", "customer=ada", "--reason", "asked");
  expect(erased.sort()).toEqual([ada.id, jobs[0].id].sort());
});
