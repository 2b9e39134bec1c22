import { Client } from "langsmith";
import { traceable } from "langsmith/traceable";

const apiUrl = `${process.env.BENCH_ORIGIN}/sink`;
// Also for any client that the library makes by itself.
process.env.LANGSMITH_ENDPOINT = apiUrl;
const client = new Client({ apiUrl, apiKey: "bench" });

export const wrap = (name, fn) => traceable(fn, { name, client, tracingEnabled: true });

export const trace = (work) => wrap("run", work)();

export async function flush() {
  // Sends at once what would wait for a timer.
  await client.flush();
  await client.awaitPendingTraceBatches();
}
