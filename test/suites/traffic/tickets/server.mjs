// A help desk with no stagewire in it: a model routes each new ticket to a team.
import Fastify from "fastify";
import OpenAI from "openai";
import { closeTicket, countRequest, getCustomer, getTickets, openTicket } from "./data.mjs";

const HOURLY_LIMIT = 2;
const openai = new OpenAI({ baseURL: `http://127.0.0.1:${process.env.MODEL_PORT}/v1` });
const app = Fastify();

app.addHook("onRequest", async (request, reply) => {
  if (request.headers.authorization !== `Bearer ${process.env.SERVICE_TOKEN}`) return reply.code(401).send();
});

async function triage(customer, earlier, text) {
  const today = new Date().toISOString().slice(0, 10);
  const system = `Today is ${today}. Route the ticket of ${customer.name}, who has ${earlier.length} open.`;
  const { choices } = await openai.chat.completions.create({
    model: "gpt-4.1-mini",
    temperature: 0,
    messages: [
      { role: "system", content: system },
      { role: "user", content: text },
    ],
  });
  return JSON.parse(choices[0].message.content);
}

app.post("/customers/:id/tickets", async ({ params: { id }, body: { text } }, reply) => {
  if ((await countRequest(id)) > HOURLY_LIMIT) return reply.code(429).send({ error: "too many tickets" });
  const customer = await getCustomer(id);
  const earlier = await getTickets(id);
  if (!customer) return reply.code(404).send({ error: "no such customer" });
  const { team, urgency } = await triage(customer, earlier, text);
  const priority = customer.plan === "pro" ? urgency + 1 : urgency;
  const ticket = await openTicket({ customer: id, body: text, team, priority });
  return reply.code(201).send({ ticket, team, priority });
});

app.get("/customers/:id/tickets", async ({ params: { id } }) => {
  const tickets = await getTickets(id);
  return tickets.map((ticket) => ({ id: ticket.id, team: ticket.team, opened: ticket.opened_at }));
});

app.delete("/customers/:id/tickets/:ticket", async ({ params: { id, ticket } }, reply) => {
  const wasOpen = await closeTicket(id, ticket);
  return reply.code(wasOpen ? 204 : 404).send();
});

await app.listen({ port: Number(process.env.PORT), host: "127.0.0.1" });
