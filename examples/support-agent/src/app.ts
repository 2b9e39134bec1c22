// The routes: ask, approve a refund, and say whether an answer helped.
import { createHash, randomUUID } from "node:crypto";
import { zValidator } from "@hono/zod-validator";
import type { ModelMessage } from "ai";
import { type Context, Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { bodyLimit } from "hono/body-limit";
import { streamSSE } from "hono/streaming";
import { current, stage } from "stagewire";
import { z } from "zod";
import type { Agent } from "./agent.js";
import type { Database } from "./database.js";
import type { Transcripts } from "./queue.js";

type Env = { Variables: { user: { id: string; role: "customer" | "staff" } } };

export const tokenHash = (token: string) => createHash("sha256").update(token).digest();

/** An approval has a record of its own, so that an auditor can require one before every refund. */
const approve = stage("approve", (approval: string, by: string) => ({ approval, by }));

export function createApp(db: Database, agent: Agent, transcripts?: Transcripts) {
  /** Streams the agent's answer, and keeps it under the run's id, by which feedback and approvals find it. */
  function answer(c: Context<Env>, customer: string, messages: ModelMessage[]) {
    const id = current().runId ?? randomUUID();
    c.header("x-answer-id", id);
    return streamSSE(c, async (stream) => {
      const send = (event: string, data: unknown) => stream.writeSSE({ event, data: JSON.stringify(data) });
      const result = agent(customer, messages, c.req.raw.signal);
      for await (const part of result.fullStream) {
        if (part.type === "text-delta") await send("text", part.text);
        if (part.type === "error") return send("error", "No answer could be made.");
        if (part.type === "abort") return;
      }
      const conversation = JSON.stringify([...messages, ...(await result.response).messages]);
      await db.query("insert into answers values ($1, $2, $3)", [id, customer, conversation]);
      for (const part of await result.content) {
        if (part.type !== "tool-approval-request") continue;
        await db.query("insert into approvals values ($1, $2)", [part.approvalId, id]);
        await send("approval", { id: part.approvalId, tool: part.toolCall.toolName, input: part.toolCall.input });
      }
      const text = await result.text;
      if (text) await transcripts?.add({ customer, text });
    });
  }

  async function signIn(token: string, c: Context<Env>) {
    const sql = "select id, role from users where token_hash = $1";
    const [user] = await db.query<Env["Variables"]["user"]>(sql, [tokenHash(token)]);
    if (!user) return false;
    c.set("user", user);
    current().tag({ [user.role]: user.id });
    return true;
  }

  return new Hono<Env>()
    .get("/health", (c) => c.text("ok"))
    .use(bodyLimit({ maxSize: 64 * 1024 }), bearerAuth({ verifyToken: signIn }))

    .post("/chat", zValidator("json", z.object({ question: z.string().min(1) })), (c) =>
      answer(c, c.var.user.id, [{ role: "user", content: c.req.valid("json").question }]),
    )

    .post("/approvals/:id", zValidator("json", z.object({ approved: z.boolean() })), async (c) => {
      if (c.var.user.role !== "staff") return c.text("Only staff may decide.", 403);
      const [approvalId, { approved }] = [c.req.param("id"), c.req.valid("json")];
      const [asked] = await db.query<{ id: string; customer: string; messages: ModelMessage[] }>(
        `update approvals set approved = $2 from answers
         where approvals.id = $1 and approved is null and answers.id = answer returning answers.*`,
        [approvalId, approved],
      );
      if (!asked) return c.text("No such approval is waiting.", 404);
      current().tag({ customer: asked.customer });
      current().from({ id: asked.id });
      if (approved) approve(approvalId, c.var.user.id);
      const decision = { type: "tool-approval-response", approvalId, approved } as const;
      return answer(c, asked.customer, [...asked.messages, { role: "tool", content: [decision] }]);
    })

    .post("/answers/:id/feedback", zValidator("json", z.object({ helpful: z.boolean() })), async (c) => {
      const [id, { helpful }] = [c.req.param("id"), c.req.valid("json")];
      const sql = "update answers set helpful = $3 where id = $1 and customer = $2 returning id";
      if ((await db.query(sql, [id, c.var.user.id, helpful])).length === 0) return c.text("No such answer.", 404);
      current().from({ id });
      current().tag({ helpful: String(helpful) });
      return c.body(null, 204);
    });
}
