// Each scenario gives all that the application can observe. Drivers are passed in, so that each form loads its own.
import { createHash } from "node:crypto";
import { inspect } from "node:util";

const TYPES = `select 1 as id, 2 as id, 9007199254740993::int8 as big, null as nothing, 'é' as text, '{1,2}'::int[] as list,
  '\\x00ff'::bytea as bytes, '2020-01-02 03:04:05+00'::timestamptz at time zone 'utc' as at, '{"a":1}'::jsonb as doc,
  '[1,2]'::vector as embedding`;
const failure = ({ code, message, position }) => ({ code, message, position });
// `decode` is how version 4 reads a binary column, and a recorded query asks for text.
const whole = (result) => ({
  rows: [...result],
  command: result.command,
  columns: result.columns?.map(({ decode, ...column }) => column),
});
const inspected = (value) => inspect(value, { depth: 9 });

async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export function pgScenarios({ Cursor, QueryStream, copyTo }, pool) {
  async function withClient(work) {
    const client = await pool.connect();
    return work(client).finally(() => client.release());
  }
  return {
    own: (n) => pool.query("select $1::int as n", [n]).then(({ rows }) => rows),
    types: () => pool.query(TYPES).then(({ rows, fields }) => ({ rows, fields })),
    several: () =>
      pool.query("select 1 as a; select 2 as b where false; select 3 as c").then((all) => all.map((r) => r.rows)),
    callbacks: () =>
      new Promise((done) =>
        pool.query("select 1 as a", () => pool.query("select 2 as b", (_, { rows }) => done(rows))),
      ),
    prepared: () =>
      withClient(async (client) => {
        let calls = 0;
        const values = [{ toPostgres: () => `call ${++calls}` }];
        await client.query({ name: "echo", text: "select $1::text as echo", values });
        return (await client.query({ name: "echo", values })).rows;
      }),
    transaction: () =>
      withClient(async (client) => {
        for (const text of ["begin", "create temp table t (a int)", "insert into t values (7)"])
          await client.query(text);
        const { rows } = await client.query("select a from t");
        await client.query("rollback");
        return rows;
      }),
    cursor: () =>
      withClient(async (client) => {
        const cursor = client.query(new Cursor("select generate_series(1, $1::int) as n", [9]));
        const rows = [await cursor.read(2), await cursor.read(2)];
        await cursor.close();
        return [rows, await collect(client.query(new QueryStream("select generate_series(1, 3) as n")))];
      }),
    error: () => pool.query("select 1 / $1::int", [0]).catch(failure),
    async reconnect() {
      const error = await pool.query("select pg_terminate_backend(pg_backend_pid())").catch(() => "closed");
      return [error, (await pool.query("select 1 as a")).rows];
    },
    copy: () => withClient((client) => collect(client.query(copyTo("copy (select 1) to stdout")))),
  };
}

export function postgresScenarios(sql) {
  return {
    own: async (n) => whole(await sql`select ${n}::int as n`),
    // A prepared statement's second use takes another path.
    types: async () => [
      whole(await sql.unsafe(TYPES, [], { prepare: true, simple: false })),
      whole(await sql.unsafe(TYPES, [], { prepare: true, simple: false })),
    ],
    several: async () => (await sql`select 1 as a; select 2 as b where false; select 3 as c`.simple()).map(whole),
    transaction: () =>
      sql.begin(async (sql) => {
        await sql`create temp table t (a int) on commit drop`;
        await Promise.all([sql`insert into t values (${7})`, sql`select 1`]);
        return whole(await sql`select a + 0 as a from t`.values());
      }),
    async cursor() {
      const rows = [];
      for await (const batch of sql`select generate_series(1, ${9}::int) as n`.cursor(2))
        if (rows.push([...batch]) === 2) break;
      await sql`select generate_series(1, 3) as n`.forEach((row) => void rows.push(row));
      return rows;
    },
    many: async () => whole(await sql`select generate_series(1, 50) as n, null as nothing`),
    batch: async () =>
      (await (sql.batch ?? Promise.all.bind(Promise))([sql`select 1 as a`, sql`select 2 as b`])).map(whole),
    error: () => sql`select 1 / ${0}::int`.catch(failure),
    copy: async () => Buffer.concat(await collect(await sql`copy (select 1) to stdout`.readable())),
  };
}

/** Prints, for each scenario, what it gave and where its run is. Without `stagewire`, nothing is recorded. */
export async function play(stagewire, groups) {
  const report = {};
  async function one(name, scenario, ...args) {
    if (!stagewire) return void Object.assign(report, { [name]: { value: inspected(await scenario(...args)) } });
    const work = stagewire.stage("work", async () => inspected(await scenario(...args)));
    const { value, closed } = await stagewire.run({ dir: process.env.RUNS, stages: [work] }, () => work());
    report[name] = { value, ...(await closed) };
  }
  for (const [group, { own, ...scenarios }] of Object.entries(groups)) {
    if (own) await Promise.all(Array.from({ length: 20 }, (_, n) => one(`${group} own ${n}`, own, n)));
    for (const [name, scenario] of Object.entries(scenarios)) await one(`${group} ${name}`, scenario);
  }
  process.stdout.write(JSON.stringify(report), () => process.exit());
}

/** A key of no known shape. */
export const keyOf = (name) => createHash("sha256").update(name).digest("base64url").slice(0, 32);
