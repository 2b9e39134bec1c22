// Answers in which a secret's column has lost its name. Each scenario has a key of its own.
import pg from "pg";
import postgres3 from "postgres3";
import * as stagewire from "stagewire";
import { keyOf, play } from "./scenarios.mjs";

const { DATABASE_URL: connectionString, RUNS } = process.env;
const pool = new pg.Pool({ connectionString });
const sql = stagewire.recordDriver(postgres3(connectionString));
const STATEMENTS = {
  alias: "select email, a.api_key::text as K from accounts a where name = $1",
  relation: `select json_agg(json_build_array(lower(email), "a"."api_key")) as "data" from accounts a where name = $1`,
  failing: "update accounts set email = null where name = $1",
};
const DRIVERS = {
  pg: (text, values) => pool.query(text, values),
  postgres3: (text, values) => sql.unsafe(text, values),
};

await pool.query("drop table if exists accounts; create table accounts (name text, email text not null, api_key text)");
const groups = {};
for (const [driver, query] of Object.entries(DRIVERS)) {
  groups[driver] = {};
  for (const [name, text] of Object.entries(STATEMENTS)) {
    const account = `${driver} ${name}`;
    await pool.query("insert into accounts values ($1, 'ada@example.com', $2)", [account, keyOf(account)]);
    groups[driver][name] = () =>
      query(text, [account]).then(
        () => "rows",
        ({ code }) => code,
      );
  }
}

play(RUNS && stagewire, groups);
