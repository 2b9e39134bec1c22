// Pools whose hooks send queries. One keeps its connection, and the other opens one for each caller.
import pg from "pg";
import * as stagewire from "stagewire";
import { play } from "./scenarios.mjs";

const { DATABASE_URL: connectionString, RUNS } = process.env;

function scenarios(maxUses) {
  const pool = new pg.Pool({ connectionString, max: 1, maxUses, onConnect: (client) => client.query("show timezone") })
    .on("connect", (client) => client.query("show datestyle"))
    .on("acquire", (client) => client.query("show role"));
  return { own: (n) => pool.query("select $1::int as n", [n]).then(({ rows }) => rows) };
}

const refused = () =>
  new pg.Pool({ connectionString: `${connectionString}-absent` }).query("select 1").catch(({ code }) => code);

play(RUNS && stagewire, { pool: { refused }, shared: scenarios(Infinity), fresh: scenarios(1) });
