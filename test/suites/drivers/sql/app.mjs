// As an ES module, and as the source of the bundle. No cache lists Postgres.js then, so it is handed over.
import pg from "pg";
import copy from "pg-copy-streams";
import Cursor from "pg-cursor";
import QueryStream from "pg-query-stream";
import postgres from "postgres";
import postgres3 from "postgres3";
import * as stagewire from "stagewire";
import { pgScenarios, play, postgresScenarios } from "./scenarios.mjs";

const { DATABASE_URL, RUNS, HAND_OVER = "" } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL, max: 2 }).on("error", () => {});
const [sql, sql3] = [postgres(DATABASE_URL, { max: 2 }), postgres3(DATABASE_URL, { max: 2 })];
if (HAND_OVER.includes("pg")) stagewire.recordDriver(pool);
if (HAND_OVER.includes("postgres")) [sql, sql3].forEach(stagewire.recordDriver);

play(RUNS && stagewire, {
  pg: pgScenarios({ Cursor, QueryStream, copyTo: copy.to }, pool),
  postgres: postgresScenarios(sql),
  postgres3: postgresScenarios(sql3),
});
