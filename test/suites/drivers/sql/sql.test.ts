import { mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { allBytes, inspect } from "../../../record/support.js";
import { exec, root, tempDir } from "../../../support/project.js";
import { keyOf } from "./scenarios.mjs";
import { startPostgres } from "./server.js";

const here = import.meta.dirname;
const SQL = "stagewire.sql";
const [data, built] = [mkdtempSync(join(tmpdir(), "stagewire-")), mkdtempSync(join(tmpdir(), "stagewire-"))];
let server: Awaited<ReturnType<typeof startPostgres>>;

beforeAll(async () => {
  server = await startPostgres(data);
  await exec(join(process.env.TOOLS!, "postgres/bin/psql"), [server.url, "-c", "create extension vector"]);
  rmSync(join(here, "node_modules/stagewire"), { force: true });
  symlinkSync(root, join(here, "node_modules/stagewire"));
  await build({
    entryPoints: [join(here, "app.mjs")],
    outfile: join(built, "bundle.mjs"),
    bundle: true,
    minify: true,
    platform: "node",
    format: "esm",
    external: ["pg-native"],
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  });
});

afterAll(async () => {
  await server?.stop();
  for (const folder of [data, built]) rmSync(folder, { recursive: true });
});

async function play(node: string, args: string[], env: object = {}) {
  const { code, stdout, stderr } = await exec(node, args, { cwd: here, env: { DATABASE_URL: server.url, ...env } });
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Plays a program bare and recorded, which must give the same. */
async function compare(node: string, args: string[], env: object = {}) {
  const bare = await play(node, args.slice(-1));
  const recorded = await play(node, args, { ...env, RUNS: tempDir() });
  for (const name of Object.keys(bare)) expect(recorded[name].value, name).toBe(bare[name].value);
  return recorded;
}

async function callsOf({ dir }: { dir: string }) {
  const run = await inspect(dir);
  const nodes = run.nodes.filter((node) => node.startsWith(SQL));
  const read = (node: string, name: string) => run.entry(node, name) && run.read(node, name);
  return Promise.all(
    nodes.map(async (node) => ({
      ...run.record(node).stagewire,
      statement: await read(node, "statement"),
      parameters: await read(node, "parameters"),
      result: await read(node, "result"),
      rest: await read(node, "rest"),
    })),
  );
}

const FORMS = {
  CommonJS: [["app.cjs"], {}],
  "ES modules": [["app.mjs"], { HAND_OVER: "postgres" }],
  "a minified bundle": [[join(built, "bundle.mjs")], { HAND_OVER: "pg postgres" }],
} as const;

const numbers = (count: number) => Array.from({ length: count }, (_, i) => ({ n: String(i + 1) }));

test.each([20, 24].flatMap((major) => Object.keys(FORMS).map((form) => [major, form])))(
  "on Node %s as %s",
  async (major, form) => {
    const [args, env] = FORMS[form];
    const runs = await compare(join(process.env.TOOLS!, `node${major}/bin/node`), [...args], env);
    const calls = (name: string) => callsOf(runs[name]);
    const results = async (name: string) => (await calls(name)).map(({ result }) => result);
    const incomplete = Object.keys(runs).filter((name) => !runs[name].complete);
    expect(incomplete).toEqual(["pg copy", "postgres copy", "postgres3 copy"]);
    for (const driver of ["pg", "postgres", "postgres3"]) {
      for (let n = 0; n < 20; n++) {
        expect(await calls(`${driver} own ${n}`), driver).toMatchObject([
          {
            parent: "work",
            peer: server.url.replace(/shop@|\/postgres$/g, ""),
            statement: "select $1::int as n",
            parameters: [{ value: `${n}` }],
            result: { columns: [{ name: "n", type: 23 }], rows: [{ n: `${n}` }], command: "SELECT 1" },
          },
        ]);
      }
      expect((await results(`${driver} types`)).at(-1).rows, driver).toEqual([
        {
          id: "1",
          "id#2": "2",
          big: "9007199254740993",
          nothing: null,
          text: "é",
          list: "{1,2}",
          bytes: "\\x00ff",
          at: "2020-01-02 03:04:05",
          doc: '{"a": 1}',
          embedding: "[1,2]",
        },
      ]);
      const [several] = await results(`${driver} several`);
      expect(several.results.map(({ rows }) => rows)).toEqual([[{ a: "1" }], [], [{ c: "3" }]]);
      const transaction = await results(`${driver} transaction`);
      expect(transaction.map(({ command }) => command)).toEqual(expect.arrayContaining(["BEGIN", "INSERT 0 1"]));
      expect(transaction.at(-2).rows).toEqual([{ a: "7" }]);
      const cursors = (await results(`${driver} cursor`)).map(({ rows }) => rows);
      expect(cursors.sort((a, b) => b.length - a.length)).toEqual([numbers(4), numbers(3)]);
      expect(await calls(`${driver} error`), driver).toMatchObject([
        { parameters: [{ value: "0" }], result: { error: { code: "22012", message: "division by zero" } } },
      ]);
      expect(await calls(`${driver} copy`)).toEqual([]);
      if (driver === "pg") continue;
      expect((await results(`${driver} many`))[0].rows).toEqual(numbers(50).map((row) => ({ ...row, nothing: null })));
      expect((await results(`${driver} batch`)).map(({ rows }) => rows)).toEqual(
        expect.arrayContaining([[{ a: "1" }], [{ b: "2" }]]),
      );
    }
    expect(await calls("pg callbacks")).toMatchObject([{ parent: "work" }, { parent: "work" }]);
    expect((await calls("pg prepared"))[1]).toMatchObject({
      statement: "select $1::text as echo",
      parameters: [{ value: "call 2" }],
    });
    expect(await results("pg reconnect")).toMatchObject([{ error: { code: "57P01" } }, { rows: [{ a: "1" }] }]);
  },
);

test("an imported Postgres.js is a boundary, and is recorded with stagewire/register", async () => {
  const [alone, registered] = [
    await play(process.execPath, ["app.mjs"], { RUNS: tempDir() }),
    await play(process.execPath, ["--import", join(root, "dist/register.js"), "app.mjs"], { RUNS: tempDir() }),
  ];
  expect([alone["postgres many"].complete, registered["postgres many"].complete]).toEqual([false, true]);
  expect(await callsOf(registered["postgres many"])).toHaveLength(1);
});

test("Drizzle, Knex, Kysely, Prisma's adapter and LangChain's store, and a large result", async () => {
  const { "with large": large, ...runs } = await compare(process.execPath, ["libraries.mjs"]);
  for (const [name, run] of Object.entries<any>(runs)) {
    expect(run.complete, name).toBe(true);
    expect(JSON.stringify((await callsOf(run)).map(({ result }) => result)), name).toContain("ada@example.com");
  }
  const [{ result, rest }] = (await callsOf(large)) as any;
  expect([result.rows.length + result.more, rest.length, rest.at(-1).n]).toEqual([20000, result.more, "20000"]);
  expect(result.rows.length).toBeLessThan(2000);
});

test("what a pool's hooks run is recorded in the stage that waited for the connection", async () => {
  const { "pool refused": refused, ...runs } = await compare(process.execPath, ["hooks.mjs"]);
  const { boundaries } = (await inspect(refused.dir)).record("work").coverage;
  expect(boundaries).toMatchObject([{ note: expect.stringContaining("postgres://127.0.0.1") }]);
  for (const [name, run] of Object.entries<any>(runs)) {
    const statements = (await callsOf(run)).map(({ statement }) => statement);
    const opening = name.startsWith("fresh") || name === "shared own 0" ? ["show timezone", "show datestyle"] : [];
    expect([run.complete, statements], name).toEqual([true, [...opening, "show role", "select $1::int as n"]]);
  }
});

test("a secret's column is cut under an alias, in a relation and in a failing row", async () => {
  const runs = await compare(process.execPath, ["renamed.mjs"]);
  for (const [name, run] of Object.entries<any>(runs)) {
    expect([run.complete, allBytes(run.dir).includes(keyOf(name))], name).toEqual([true, false]);
    expect(JSON.stringify(await callsOf(run)), name).toMatch(name.endsWith("failing") ? /23502/ : /ada@example/);
  }
});

test("a login with a session store leaves no password, hash or session id", async () => {
  const store = tempDir();
  const { cookie, user } = await play(process.execPath, ["libraries.mjs"], { LOGINS: store });
  expect(user).toBe("ada@example.com");
  const runs = await Promise.all(readdirSync(store).map((id) => callsOf({ dir: join(store, id) })));
  expect(runs.flat().filter(({ statement }) => /sid/.test(statement)).length).toBeGreaterThanOrEqual(2);
  const [, id] = decodeURIComponent(cookie).split(/s:|\.(?!sid)/);
  const bytes = allBytes(store);
  for (const secret of ["sunshine", "$2b$04$", id]) expect(bytes.includes(secret!), secret).toBe(false);
});
