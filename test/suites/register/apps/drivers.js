// Uses PostgreSQL and Redis in the ways that are hard to answer, and sends back exactly what the drivers decoded.
import { createServer } from "node:http";
import { inspect } from "node:util";
import Redis from "ioredis";
import pg from "pg";
import postgres from "postgres";
import { createClient } from "redis";

const { DATABASE_URL, REDIS_PORT, PORT, CHANGED, TLS } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL, max: 2, ssl: Boolean(TLS) });
const sql = postgres(DATABASE_URL, { max: 2, ssl: Boolean(TLS) });
const ioredis = new Redis(Number(REDIS_PORT), "127.0.0.1");
const redis = await createClient({ url: `redis://127.0.0.1:${REDIS_PORT}`, RESP: 3 }).connect();

// None of this belongs to a run.
await pool.query("create table if not exists notes (id int primary key, password text)");
await sql`select ${1}::int`;
setInterval(() => Promise.all([pool.query("select 'idle'"), ioredis.get("idle"), redis.ping()]), 20);

const TYPES = "select now() as at, '\\x00ff'::bytea as b, '1 day'::interval as i, array[1,2] as a, null as n, 1 as n";
const failure = ({ code, message }) => ({ code, message });

const routes = {
  async pg(id) {
    const [types, named] = await Promise.all([
      pool.query(TYPES),
      pool.query({ name: "echo", text: "select $1::text as t, $2::bytea as b", values: [id, Buffer.from([0, 255])] }),
    ]);
    const several = await pool.query("select 1 as a; select 2 as b");
    const large = await pool.query("select repeat('x', 1000) || n as x from generate_series(1, 1500) n");
    const insert = () => pool.query("insert into notes (id, password) values ($1, $2)", [id, `hunter2-Zq81vLx0-${id}`]);
    const writes = [(await insert()).rowCount, await insert().catch(failure)];
    return [types.rows, named.rows, several.map(({ rows }) => rows), large.rows.at(-1).x.slice(998), writes];
  },
  async postgres(id) {
    const [types, json] = await Promise.all([
      sql.unsafe(TYPES),
      sql`select ${{ id: CHANGED ?? id }}::jsonb as j, ${[1, 2]}::int[] as a, ${true}::bool as t`,
    ]);
    const batches = [];
    for await (const rows of sql`select generate_series(1, ${5}::int) as n`.cursor(2)) batches.push([...rows]);
    const undone = await sql.begin((tx) => tx`select 1 / ${0}::int`).catch(failure);
    return [[...types], [...json], batches, undone];
  },
  async ioredis(id) {
    await ioredis.set(`bytes:${id}`, Buffer.from([0, 255]));
    const transaction = await ioredis.multi().incr("count").hset(`h:${id}`, "a", id).hgetall(`h:${id}`).exec();
    const wrong = await ioredis.lpush("count", "x").catch(failure);
    return [await ioredis.getBuffer(`bytes:${id}`), transaction, wrong, await ioredis.echoed(id)];
  },
  async redis(id) {
    await redis.zAdd("scores", { score: 1.5, value: id });
    const transaction = await redis.multi().sAdd("set", id).sMembers("set").exec();
    return [await redis.zScore("scores", id), await redis.hGetAll(`h:${id}`), await redis.get("none"), transaction];
  },
};
ioredis.defineCommand("echoed", { numberOfKeys: 0, lua: "return ARGV[1]" });

createServer(async (request, response) => {
  const [, route, id] = request.url.split("/");
  response.end(inspect(await routes[route](id), { depth: null }));
}).listen(Number(PORT), "127.0.0.1");
