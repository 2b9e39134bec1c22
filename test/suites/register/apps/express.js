import { createHash } from "node:crypto";
import { once } from "node:events";
import compression from "compression";
import express from "express";
import multer from "multer";
import { WebSocketServer } from "ws";
import { ask, port } from "./shared.js";

const app = express().use(express.json(), express.static("public"));
app.get("/health", (_, response) => response.send("ok"));
app.post("/chat", compression({ threshold: 0 }), async ({ body }, response) => response.send(await ask(body)));
app.post("/upload", multer().single("file"), async ({ file, query }, response) => {
  if (query.ask) await ask({ question: "What is in it?" });
  response.send(createHash("sha256").update(file.buffer).digest("hex"));
});
app.get("/events", async ({ query }, response) => {
  if (query.ask) await ask({ question: "Go on." });
  response.type("text/event-stream");
  for (let i = 0; i < 32_768; i++)
    if (!response.write(`data: ${"a b ".repeat(254)}\n\n`)) await once(response, "drain");
  response.end(String(await memory()));
});
app.get("/memory", async (_, response) => response.json(await memory()));
app.get("/throw", async () => {
  await ask({ question: "Before it throws." });
  throw new Error("it threw");
});

async function memory() {
  globalThis.gc();
  await new Promise((resolve) => setTimeout(resolve, 50));
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

new WebSocketServer({ server: app.listen(port, "127.0.0.1") }).on("connection", (socket) =>
  socket.on("message", async (question) => socket.send(await ask({ question }))),
);
