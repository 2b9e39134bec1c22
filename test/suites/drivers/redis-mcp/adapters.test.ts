import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openRun } from "../../../../src/entry/read.js";
import { root, stagewire, tempDir } from "../../../support/project.js";

const here = import.meta.dirname;
const tool = (name) => join(process.env.TOOLS, "redis/bin", name);
const [major] = process.versions.node.split(".");
const NODES = ["20", "24"].map((each) => [
  each,
  each === major ? process.execPath : join(process.env.TOOLS, `node${each}/bin/node`),
]);

const servers = [];
let [port, clusterPort] = [];
const redisCli = (input) =>
  execFileSync(tool("redis-cli"), ["-p", port, "-n", "1"], { input, env: { REDISCLI_AUTH: "swordfish" } });

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return String(port);
}

const printed = (server, text) =>
  new Promise((done, failed) => server.on("exit", failed).stdout.on("data", (out) => out.includes(text) && done()));

async function startRedis(port, ...args) {
  const server = spawn(tool("redis-server"), ["--bind", "127.0.0.1", "--port", port, "--save", "", ...args], {
    cwd: data,
  });
  servers.push(server);
  await printed(server, "Ready to accept");
  return server;
}

const data = mkdtempSync(join(tmpdir(), "stagewire-"));
beforeAll(async () => {
  port = await freePort();
  await startRedis(port, "--requirepass", "swordfish");
  clusterPort = await freePort();
  const asCluster = [
    "--cluster-enabled",
    "yes",
    "--cluster-announce-ip",
    "127.0.0.1",
    "--cluster-port",
    await freePort(),
  ];
  const isUp = printed(await startRedis(clusterPort, ...asCluster), "Cluster state changed: ok");
  execFileSync(tool("redis-cli"), ["-p", clusterPort, "cluster", "addslotsrange", "0", "16383"]);
  await isUp;
});
afterAll(() => {
  for (const server of servers) server.kill("SIGKILL");
  rmSync(data, { recursive: true, force: true });
});

/** Empties Redis, and stores secrets that the application can learn only from a reply. */
function resetRedis() {
  const keys = Array.from({ length: 12 * 20 }, (_, i) => `c${i % 12}-secrets-${Math.floor(i / 12)}`);
  const seeds = keys.map(
    (key) => `SET stored:${key}:password hunter2a${key}\nHSET stored:${key} api_key hunter2b${key}\n`,
  );
  redisCli(`FLUSHALL\n${seeds.join("")}`);
}

const REQUIRE = 'import { createRequire as c } from "node:module"; const require = c(import.meta.url);';
const FORMS = {
  CommonJS: { format: "cjs", packages: "external", supported: { "dynamic-import": false } },
  "ES modules": { format: "esm", packages: "external" },
  "a minified bundle": { format: "esm", minify: true, banner: { js: REQUIRE }, external: ["pg"] },
};

async function built(form) {
  const dir = tempDir();
  const outfile = join(dir, "app", FORMS[form].format === "cjs" ? "app.cjs" : "app.mjs");
  const alias = FORMS[form].minify ? { stagewire: join(root, "dist/record.js") } : {};
  await build({
    entryPoints: [join(here, "app.mjs")],
    bundle: true,
    platform: "node",
    outfile,
    alias,
    logLevel: "error",
    ...FORMS[form],
  });
  if (!FORMS[form].minify) {
    symlinkSync(join(here, "node_modules"), join(dir, "app/node_modules"));
    mkdirSync(join(dir, "node_modules"));
    symlinkSync(root, join(dir, "node_modules/stagewire"));
  }
  return outfile;
}

async function runApp(node, app, env = {}) {
  resetRedis();
  const all = {
    REDIS_URL: `redis://default:swordfish@127.0.0.1:${port}`,
    CLUSTER_PORT: clusterPort,
    MCP_SERVER: join(here, "mcp-server.mjs"),
    ...env,
  };
  const { stdout, stderr } = await promisify(execFile)(node, [app], { env: all, maxBuffer: 2 ** 26, timeout: 240_000 });
  return { seen: JSON.parse(stdout), stderr };
}

const BINARY = Buffer.from([0, 255, 13, 10, 200]);
const [OK, QUEUED] = [{ status: "OK" }, { status: "QUEUED" }];
const cut = (name) => ({ name, value: expect.stringMatching(/^\*+$/) });
const failed = (pattern) => ({ error: expect.stringMatching(pattern) });
const text = (text) => [{ type: "text", text }];

/** For each scenario, the argument and the result of each call, and then its outcome unless that is `ok`. */
const CALLS = {
  plain: (key) => [
    [["SET", key, `\ufeff${key}\r\n`], OK],
    [["GET", key], { bulk: `\ufeff${key}\r\n` }],
    [["GET", "none"], null],
  ],
  callback: (key) => [1, 2].map((count) => [["INCR", key], count]),
  pipeline: (key) => [
    [["SET", key, "1"], OK],
    [["LPOP", key], failed(/^WRONGTYPE/), "error"],
    [["GET", key], "1"],
  ],
  multi: (key) => [
    [["MULTI"], OK],
    [["HSET", key, "password", cut("password")], QUEUED],
    [["HGET", key, "password"], QUEUED],
    [["EXEC"], [1, cut("password")]],
  ],
  script: (key) => [
    [
      ["EVALSHA", expect.stringMatching(/^\w{40}$/), "1", key, "21"],
      [key, 42],
    ],
  ],
  binary: (key) => [[["SET", key, BINARY], OK], ...[1, 2].map(() => [["GET", key], BINARY])],
  error: (key) => [[["NOSUCH", key], failed(/^ERR unknown command/), "error"]],
  secrets: (key) => [
    [["GET", `stored:${key}:password`], cut("password")],
    [
      ["HGETALL", `stored:${key}`],
      expect.toBeOneOf([["api_key", cut("api_key")], { map: ["api_key", cut("api_key")] }]),
    ],
    [["SETEX", `${key}:api_key`, "60", { name: "api_key", value: Buffer.alloc(12, "*") }], OK],
  ],
  large: (key) => [[["EVAL", expect.any(String), "1", key], key.repeat(20000)]],
  reconnect: (key) => [[["ECHO", key], key]],
  subscribe: () => [],
  missing: (key) => [[["GET", key], null]],
  job: (key) => [[expect.arrayContaining(["EVALSHA", JSON.stringify({ to: key })]), key]],
  tool: (query) => [
    [params("search", query), { content: text(`found ${query} ${"é".repeat(query.endsWith("7") ? 100_000 : 0)}`) }],
  ],
  isError: (query) => [[params("broken", query), { content: text(`no ${query}`), isError: true }, "error"]],
  unknown: (uri) => [
    [expect.objectContaining({ uri }), { error: { code: -32601, message: "Method not found" } }, "error"],
  ],
  timeout: (query) => [[params("hang", query), undefined, "error"]],
};
const params = (name, query) => expect.objectContaining({ name, arguments: { query } });

describe.each(NODES)("Node %s", (_, node) => {
  test.each(Object.keys(FORMS))(
    "as %s, each run holds its own calls, and the application sees no difference",
    async (form) => {
      const [app, runs] = [await built(form), tempDir()];
      const bare = await runApp(node, app);
      const recorded = await runApp(node, app, { RUNS: runs, ...(FORMS[form].minify && { HAND_OVER: "1" }) });
      expect(recorded).toEqual(bare);

      for (const [title, { ids }] of Object.entries(recorded.seen)) {
        const [client, scenario] = title.split(": ");
        const isDeclared =
          client === "redis 4" || scenario === "subscribe" || (client === "cluster" && "minify" in FORMS[form]);
        for (const id of ids) {
          const run = await openRun(join(runs, id));
          const stages = run.stages.filter(({ name }) => /^stagewire\.(redis|mcp)$/.test(name));
          const calls = await Promise.all(
            stages.map(async (stage) => [
              ...(await stage.args()),
              await stage.result(),
              ...(stage.outcome === "ok" ? [] : [stage.outcome]),
            ]),
          );
          expect.soft(calls, title).toEqual(isDeclared ? [] : CALLS[scenario](id));
          expect
            .soft(
              stages.filter(({ parent }) => parent !== "work"),
              title,
            )
            .toEqual([]);
          if (scenario === "tool") expect.soft(stages[0].instrument.id).toBe("search");
          expect.soft(run.complete, title).toBe(!isDeclared);
        }
      }
      expect((await stagewire("verify", runs)).code).toBe(0);
      expect((await stagewire("ls", runs, "--grep", "swordfish")).stdout).not.toMatch(/c\d+-/);
    },
  );
});

test.each([
  ["ioredis", 'const client = new (require("ioredis"))(process.env.REDIS_URL)'],
  [
    "@redis/client",
    'const client = await require("@redis/client").createClient({ url: process.env.REDIS_URL }).connect()',
  ],
])("a new major version of %s is declared as a socket", async (name, connect) => {
  const dir = tempDir();
  const copy = join(dir, "app/node_modules", name);
  cpSync(join(here, "node_modules", name), copy, { recursive: true });
  symlinkSync(join(here, "node_modules"), join(dir, "node_modules"));
  const manifest = JSON.parse(readFileSync(join(copy, "package.json"), "utf8"));
  writeFileSync(join(copy, "package.json"), JSON.stringify({ ...manifest, version: "99.0.0" }));
  const program = `import(${JSON.stringify(join(root, "dist/record.js"))}).then(async ({ run, stage }) => {
    ${connect};
    const echo = stage("echo", () => client.echo("hello"));
    const { value, closed } = await run({ dir: process.env.RUNS, stages: [echo] }, () => echo());
    console.log(JSON.stringify([value, (await closed).complete]));
    await client.quit();
  })`;
  writeFileSync(join(dir, "app/app.cjs"), program);
  expect((await runApp(process.execPath, join(dir, "app/app.cjs"), { RUNS: tempDir() })).seen).toEqual([
    "hello",
    false,
  ]);
});
