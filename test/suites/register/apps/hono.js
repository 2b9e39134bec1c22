import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { ask, port } from "./shared.js";

const app = new Hono()
  .get("/health", (c) => c.text("ok"))
  .post("/chat", async (c) => c.text(await ask(await c.req.json())));
serve({ fetch: app.fetch, port, hostname: "127.0.0.1" });
