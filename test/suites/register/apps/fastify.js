import fastify from "fastify";
import { ask, port } from "./shared.js";

await fastify()
  .get("/health", () => "ok")
  .post("/chat", ({ body }) => ask(body))
  .listen({ port, host: "127.0.0.1" });
