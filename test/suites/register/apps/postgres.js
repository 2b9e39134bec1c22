import { createServer } from "node:http";
import postgres from "postgres";
import { port } from "./shared.js";

const sql = postgres(process.env.DATABASE_URL);
createServer(async (_, response) => {
  const [{ name }] = await sql`select name from users where id = ${"u-7"}`;
  response.end(name);
}).listen(port, "127.0.0.1");
