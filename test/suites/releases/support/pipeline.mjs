// The application that the programs record. It uses only what 0.1.0 had.
import { run, stage } from "stagewire";

const NOTES = ["Refunds take 14 days.", "Shipping is free."];

export const retrieve = stage("retrieve", (word) => NOTES.filter((note) => note.includes(word)), {
  rederivable: true,
  instrument: { id: "substring", version: "1.0.0", kind: "retriever" },
  inputs: [{ name: "word", trust: "externally-sourced" }],
  output: "operator-authored",
});

export const generate = stage("generate", async (hits) => {
  const response = await fetch(`${process.env.MODEL_URL}/v1/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ model: "gpt-4.1", messages: [{ role: "user", content: hits.join("\n") }] }),
  });
  return (await response.json()).choices[0].message.content;
});

export default function pipeline(word) {
  return generate(retrieve(word));
}

export async function record(id, input = "Refunds", options = {}) {
  const { closed } = await run({ id, input, stages: [retrieve, generate], ...options }, pipeline);
  return closed;
}
