// Libraries that lie on pg, a login with a session store, and a large result.
import { once } from "node:events";
import { PGVectorStore } from "@langchain/community/vectorstores/pgvector";
import { PrismaPg } from "@prisma/adapter-pg";
import bcrypt from "bcryptjs";
import sessionStore from "connect-pg-simple";
import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { pgTable, text } from "drizzle-orm/pg-core";
import express from "express";
import session from "express-session";
import knex from "knex";
import { Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import QueryStream from "pg-query-stream";
import * as stagewire from "stagewire";
import { recordMiddleware } from "stagewire/server";
import { play } from "./scenarios.mjs";

const { DATABASE_URL: connectionString, RUNS, LOGINS } = process.env;
const pool = new pg.Pool({ connectionString });
await pool.query(`drop table if exists users, passages;
  create table users (email text, password_hash text); insert into users values ('ada@example.com', '${bcrypt.hashSync("sunshine", 4)}')`);
const users = pgTable("users", { email: text() });
const embed = async (words) => [words.length, 1];
const embeddings = { embedQuery: embed, embedDocuments: (all) => Promise.all(all.map(embed)) };
const vectors = await PGVectorStore.initialize(embeddings, { pool, tableName: "passages" });

if (LOGINS) {
  const store = new (sessionStore(session))({ pool, createTableIfMissing: true, pruneSessionInterval: false });
  const app = express()
    .use(
      recordMiddleware({ dir: LOGINS }),
      express.json(),
      session({ store, secret: "keyboard cat", resave: false, saveUninitialized: false }),
    )
    .post("/login", async ({ body, session }, response) => {
      const { rows } = await pool.query("select *, length($2) from users where email = $1", [
        body.email,
        body.password,
      ]);
      if (await bcrypt.compare(body.password, rows[0].password_hash)) session.user = body.email;
      response.end();
    })
    .get("/me", ({ session }, response) => response.json(session.user));
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  const body = JSON.stringify({ email: "ada@example.com", password: "sunshine" });
  const login = await fetch(`${origin}/login`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
  await login.text();
  const [cookie] = login.headers.get("set-cookie").split(";");
  const user = await (await fetch(`${origin}/me`, { headers: { cookie } })).json();
  await stagewire.drain();
  console.log(JSON.stringify({ cookie, user }));
  process.exit();
}

await play(RUNS && stagewire, {
  with: {
    drizzle: () =>
      drizzle({ client: pool }).transaction((tx) => tx.select().from(users).where(eq(users.email, "ada@example.com"))),
    knex: () => knex({ client: "pg", connection: connectionString })("users").select("email"),
    kysely: () => new Kysely({ dialect: new PostgresDialect({ pool }) }).selectFrom("users").select("email").execute(),
    prisma: async () =>
      (await new PrismaPg({ connectionString }).connect()).queryRaw({
        sql: "select email from users",
        args: [],
        argTypes: [],
      }),
    async langchain() {
      await vectors.addDocuments([{ pageContent: "ada@example.com", metadata: {} }]);
      return (await vectors.similaritySearch("who", 1)).map(({ pageContent }) => pageContent);
    },
    async large() {
      const client = await pool.connect();
      let count = 0;
      for await (const _ of client.query(
        new QueryStream("select n, repeat('x ', 500) from generate_series(1, 20000) n"),
      ))
        count++;
      client.release();
      return count;
    },
  },
});
