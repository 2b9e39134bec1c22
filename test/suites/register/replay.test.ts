import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { FLAG, runsIn } from "../../integrations/register/support.js";
import { SERVICE, startService, stop } from "./service.js";

const ROOT = resolve(import.meta.dirname, "../../..");
const CLI = join(ROOT, JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).bin.stagewire);

const lacksService = !existsSync(SERVICE) && process.env.CI !== "true";

function replayIn({ dir, env }, module: string, more = {}): Promise<{ code: unknown; output: string }> {
  const options = { cwd: dir, env: { ...env, PORT: "3000", ...more } };
  return new Promise((done) =>
    execFile(process.execPath, [CLI, "replay", "runs", "--module", module], options, (error, stdout, stderr) =>
      done({ code: error ? error.code : 0, output: stdout + stderr }),
    ),
  );
}

test.skipIf(lacksService)("each driver decodes in a replay what it decoded in the run", async () => {
  const service = await startService();
  onTestFinished(service.close);
  cpSync(join(import.meta.dirname, "apps/drivers.js"), join(service.dir, "drivers.mjs"));
  const server = await service.serve(FLAG, "drivers.mjs");
  for (const id of [1, 2])
    for (const driver of ["pg", "postgres", "ioredis", "redis"])
      await (await fetch(`${server.origin}/${driver}/${id}`)).text();
  const runs = await runsIn(join(service.dir, "runs"), 8);
  expect(runs.filter(({ complete }) => !complete)).toEqual([]);
  await stop(server.child);
  await service.stopServers();

  for (const env of [{}, { TLS: "1" }]) {
    const { code, output } = await replayIn(service, "drivers.mjs", env);
    expect(code, output).toBe(0);
  }
  const { code, output } = await replayIn(service, "drivers.mjs", { CHANGED: "other" });
  expect(code, output).toBe(1);
  expect(output).toMatch(/\$1.*id[\s\S]*other[\s\S]*6 passed, 2 differed/);
});

test.skipIf(lacksService)(
  "connections that are already open are answered from the run, and work afterwards",
  async () => {
    const { dir: cwd, env, close } = await startService();
    onTestFinished(close);
    cpSync(join(import.meta.dirname, "apps/open-connections.js"), join(cwd, "open.mjs"));
    const { stdout } = await promisify(execFile)(process.execPath, ["open.mjs"], { cwd, env, timeout: 40_000 });
    expect(JSON.parse(stdout)).toEqual({ value: ["1", "2", 1], result: "PASS", next: ["3", "4", 2] });
  },
);

describe.skipIf(lacksService)("an ordinary service's traffic as tests", () => {
  let service: Awaited<ReturnType<typeof startService>>;
  const read = (file: string) => readFileSync(join(service.dir, file), "utf8");

  beforeAll(async () => {
    service = await startService();
    const server = await service.serve(FLAG);
    await server.traffic(2);
    await runsIn(join(service.dir, "runs"), 8);
    await stop(server.child);
  }, 120_000);
  afterAll(() => service.close());

  const replay = () => replayIn(service, "server.mjs");

  function edit(file: string, from: string, to: string): void {
    const [path, text] = [join(service.dir, file), read(file)];
    expect(text).toContain(from);
    const put = (content: string) => {
      rmSync(path);
      writeFileSync(path, content);
    };
    put(text.replace(from, to));
    onTestFinished(() => put(text));
  }

  /** Each server counts the connections that it has taken, and asking adds the same number each time. */
  async function connections(): Promise<number[]> {
    const sessions = await service.sql("-Atc", "select sum(sessions) from pg_stat_database");
    const stats = await service.redis("info", "stats");
    return [Number(sessions.stdout), Number(/total_connections_received:(\d+)/.exec(stats.stdout)?.[1])];
  }

  test("the same code passes, and nothing reaches the servers or refunds.log", async () => {
    const rows = async () => (await service.sql("-Atc", "select * from messages order by id")).stdout;
    const [before, refunds] = [await rows(), read("refunds.log")];
    const [sessions, clients] = await connections();
    const { code, output } = await replay();
    expect(code, output).toBe(0);
    expect(output).toContain("orders.mjs");
    expect(await connections()).toEqual([sessions + 1, clients + 1]);
    expect([await rows(), read("refunds.log")]).toEqual([before, refunds]);
    expect(refunds.trim().split("\n")).toHaveLength(2);
  });

  describe("with every server stopped", () => {
    beforeAll(() => service.stopServers());

    test("queries in another order pass, beside a queue's worker", async () => {
      edit(
        "server.mjs",
        "[user, history, hits] = await Promise.all([getUser(id), getHistory(conversation), search(topic)])",
        "[hits, history, user] = [await search(topic), await getHistory(conversation), await getUser(id)]",
      );
      const worker = `new Worker("summaries", () => process.exit(9), { connection }).on("error", () => process.exit(8));`;
      edit("data.mjs", "export const getUser", `import { Worker } from "bullmq";\n${worker}\nexport const getUser`);
      const { code, output } = await replay();
      expect(code, output).toBe(0);
    });

    test.each([
      ["SQL", "data.mjs", "asc(messages.id)", "asc(messages.role)", /order by.*id.* asc.*\n.*order by.*role.* asc/],
      ["a parameter", "data.mjs", "limit(2)", "limit(3)", /parameters.*\$2/],
      ["the cache", "data.mjs", "3600", "60", /3600[\s\S]*60/],
      ["the job", "data.mjs", '"summarise"', '"summarize"', /summarise[\s\S]*summarize/],
      ["the job's time", "data.mjs", "{ conversation })", "{ conversation }, { timestamp: 17e11 })", /1700000000000/],
      [
        "a tool's arguments",
        "server.mjs",
        "arguments: input",
        'arguments: { order: "B9" }',
        /arguments\.order[\s\S]*B9/,
      ],
      ["a call that is left out", "server.mjs", "await askForSummary(conversation);", "", /EVALSHA.*never asked for/],
    ])("a change in %s fails", async (_, file, from, to, shown) => {
      const refunds = read("refunds.log");
      edit(file, from, to);
      const { code, output } = await replay();
      expect(code, output).toBe(1);
      expect(output).toMatch(shown);
      expect(read("refunds.log")).toBe(refunds);
    });
  });
});
