import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { createClient } from "redis";

const sql = postgres(process.env.DATABASE_URL, { max: 2 });
const redis = createClient({ url: `redis://:${process.env.REDIS_PASSWORD}@127.0.0.1:${process.env.REDIS_PORT}` });
await redis.on("error", () => {}).connect();

export async function countRequest(customer) {
  const count = await redis.incr(`requests:${customer}`);
  if (count === 1) await redis.expire(`requests:${customer}`, 3600);
  return count;
}

export async function getCustomer(id) {
  const cached = await redis.get(`customer:${id}`);
  if (cached) return JSON.parse(cached);
  const [customer] = await sql`select name, plan from customers where id = ${id}`;
  if (customer) await redis.set(`customer:${id}`, JSON.stringify(customer), { EX: 600 });
  return customer;
}

export const getTickets = (customer) =>
  sql`select id, team, opened_at from tickets where customer = ${customer} and status = 'open' order by opened_at desc`;

export async function openTicket(fields) {
  const id = randomUUID();
  await sql.begin(async (tx) => {
    await tx`insert into tickets ${tx({ id, ...fields, status: "open", opened_at: new Date() })}`;
    await tx`insert into events values (${randomUUID()}, ${id}, ${"opened"})`;
  });
  await redis.multi().lPush(`inbox:${fields.team}`, id).hIncrBy("open", fields.team, 1).exec();
  return id;
}

export async function closeTicket(customer, id) {
  const [closed] =
    await sql`update tickets set status = 'closed' where id = ${id} and customer = ${customer} and status = 'open' returning team`;
  if (closed) await redis.hIncrBy("open", closed.team, -1);
  return closed !== undefined;
}
