// Records a run and replays it in one process, on connections that are open and have their statements prepared.
import Redis from "ioredis";
import pg from "pg";
import postgres from "postgres";
import { recordDriver, run, stage } from "stagewire";
import { replay } from "stagewire/replay";

const { DATABASE_URL, REDIS_PORT } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL }).on("error", () => {});
const sql = postgres(DATABASE_URL, { max: 1 });
const redis = new Redis(Number(REDIS_PORT), "127.0.0.1");
recordDriver(sql);
await pool.query("create sequence counter");

const count = stage("count", async () => [
  (await pool.query({ name: "next", text: "select nextval($1) as n", values: ["counter"] })).rows[0].n,
  (await sql`select nextval(${"counter"}) as n`)[0].n,
  await redis.incr("counter"),
]);
const { dir } = await new Promise((onClose) => run({ dir: "open", onClose }, () => count()));
const { value, summary } = await replay(dir, () => count());
console.log(JSON.stringify({ value, result: summary.result, next: await count() }));
process.exit();
