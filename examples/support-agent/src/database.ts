// PostgreSQL with pgvector: a server if there is a URL, or else PGlite, in this process's memory.
import { PGlite } from "@electric-sql/pglite";
import { vector } from "@electric-sql/pglite-pgvector";
import pg from "pg";

export interface Database {
  query<Row>(sql: string, values?: unknown[]): Promise<Row[]>;
  close(): Promise<void>;
}

const SCHEMA = [
  "create extension if not exists vector",
  "create table if not exists handbook (title text primary key, text text not null, embedding vector not null)",
  "create table if not exists users (id text primary key, role text not null, token_hash bytea not null unique)",
  `create table if not exists orders (
     id text primary key, customer text not null references users, euros integer not null, refunded boolean not null default false)`,
  `create table if not exists answers (
     id text primary key, customer text not null references users, messages jsonb not null, helpful boolean)`,
  "create table if not exists approvals (id text primary key, answer text not null references answers, approved boolean)",
];

export async function openDatabase(url: string | undefined): Promise<Database> {
  const db = url ? onServer(url) : await embedded();
  for (const statement of SCHEMA) await db.query(statement);
  return db;
}

function onServer(connectionString: string): Database {
  const pool = new pg.Pool({ connectionString }).on("error", console.error);
  return {
    async query(sql, values) {
      return (await pool.query(sql, values)).rows;
    },
    close: () => pool.end(),
  };
}

async function embedded(): Promise<Database> {
  const db = await PGlite.create({ extensions: { vector } });
  return {
    query: async <Row>(sql: string, values?: unknown[]) => (await db.query<Row>(sql, values)).rows,
    close: () => db.close(),
  };
}
