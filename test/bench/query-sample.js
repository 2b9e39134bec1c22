// Prints one contender's CPU for a query, in microseconds. See sections/query.js.
import { createRequire } from "node:module";

const [contender, host, dir, runs] = process.argv.slice(2);
const require = createRequire(import.meta.url);
const QUERIES_IN_RUN = 10;
const TEXT =
  "select n as id, md5(n::text) as title, repeat('a passage ', 10) || n as body from generate_series($1::int, $1::int + 19) n";

if (contender === "otel") {
  const { BatchSpanProcessor, NodeTracerProvider } = require("@opentelemetry/sdk-trace-node");
  const { PgInstrumentation } = require("@opentelemetry/instrumentation-pg");
  const exporter = { export: (_, done) => done({ code: 0 }), shutdown: async () => {} };
  new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] }).register();
  new PgInstrumentation({ enhancedDatabaseReporting: true }).enable();
}
const pool = new (require("pg").Pool)({ host, user: "bench", database: "postgres", max: 1 });
let queries = 0;
let query = async (from) => (await pool.query(TEXT, [from])).rows;
let inRun = (work) => work();

if (contender === "stage" || contender === "query") {
  const { run, stage } = await import("stagewire");
  if (contender === "stage") query = stage("query", query);
  const options = { dir, packed: true, drivers: contender === "query" };
  inRun = async (work) => (await run(options, work)).closed;
}

async function measure(count) {
  const before = process.cpuUsage();
  for (let i = 0; i < count; i++) {
    await inRun(async () => {
      for (let j = 0; j < QUERIES_IN_RUN; j++) await query(20 * queries++);
    });
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / count / QUERIES_IN_RUN;
}

await measure(Number(runs));
console.log(await measure(Number(runs)));
await pool.end();
