// As CommonJS, with connections that were opened before the first run.
const { Pool } = require("pg");
const { pgScenarios, play, postgresScenarios } = require("./scenarios.mjs");

const { DATABASE_URL, RUNS } = process.env;
const pool = new Pool({ connectionString: DATABASE_URL, max: 2 }).on("error", () => {});
const sql = require("postgres").default(DATABASE_URL, { max: 2 });
const sql3 = require("postgres3")(DATABASE_URL, { max: 2 });
const tools = {
  Cursor: require("pg-cursor"),
  QueryStream: require("pg-query-stream"),
  copyTo: require("pg-copy-streams").to,
};
const groups = { pg: pgScenarios(tools, pool), postgres: postgresScenarios(sql), postgres3: postgresScenarios(sql3) };

Promise.all(Object.values(groups).map(({ own }) => own(0))).then(() => play(RUNS && require("stagewire"), groups));
