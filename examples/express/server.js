// A streaming endpoint with parallel retrieval. Each request is one run.
import { randomUUID } from "node:crypto";
import express from "express";
import OpenAI from "openai";
import { run } from "stagewire";
import { startStandIn } from "../shared/stand-in.js";
import { generate, searchFaq, searchPolicies } from "./pipeline.js";

const { baseURL } = await startStandIn();
const openai = new OpenAI({ baseURL, apiKey: "unused" });

const recording = {
  stages: [searchPolicies, searchFaq, generate],
  inputLabel: "externally-sourced",
  // A full disk then costs a record, declared as a gap, and not the customer's answer.
  policy: "fail-open",
  onClose: ({ dir, error }) => (error ? console.error(error.message) : console.log(dir)),
};

const app = express();

app.get("/ask", async (request, response) => {
  const question = request.query.q;
  if (typeof question !== "string" || question.trim() === "") {
    return response.status(400).type("text").send("Ask as in /ask?q=How+long+do+refunds+take\n");
  }
  const id = randomUUID();
  const hangUp = new AbortController();
  response.on("close", () => hangUp.abort());

  await run({ ...recording, id, input: question }, async (question) => {
    const hits = await Promise.all([searchPolicies(question), searchFaq(question)]);
    const stream = await generate(question, hits.flat(), openai, hangUp.signal);
    response.type("text").set("x-run-id", id);
    for await (const chunk of stream) response.write(chunk.choices[0]?.delta.content ?? "");
  });
  response.end("\n");
});

// The run has recorded the error by now.
app.use((error, _request, response, _next) => {
  console.error(error.message);
  if (response.headersSent) response.destroy();
  else response.status(502).type("text").send("No answer could be made.\n");
});

const server = app.listen(process.env.PORT ?? 3000, "127.0.0.1", (error) => {
  if (error) throw error;
  console.log(`Try: curl -N "http://127.0.0.1:${server.address().port}/ask?q=How+long+do+refunds+take"`);
});
