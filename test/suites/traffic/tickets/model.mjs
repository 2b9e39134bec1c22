// Stands in for the vendor. It routes a ticket by its words.
import { randomUUID } from "node:crypto";
import http from "node:http";
import { json } from "node:stream/consumers";

http
  .createServer(async (request, response) => {
    const { model, messages } = await json(request);
    const [{ content: system }, { content: text }] = messages;
    const team = /invoice/.test(text) ? "billing" : "support";
    const content = JSON.stringify({ team, urgency: /down/.test(text) || /All is urgent/.test(system) ? 3 : 1 });
    const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ id: `chatcmpl-${randomUUID()}`, object: "chat.completion", model, choices }));
  })
  .listen(Number(process.env.MODEL_PORT), "127.0.0.1");
