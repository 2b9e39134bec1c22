// The reader's own pipeline, which blocks of the docs import and run.
import { stage } from "stagewire";

const NOTES = ["Refunds take five days.", "Shipping is free."];

export const retrieve = stage("retrieve", (/** @type {string} */ word) => NOTES.filter((note) => note.includes(word)), {
  rederivable: true,
  instrument: { id: "substring", version: "1.0.0" },
});

export const generate = stage("generate", async (/** @type {string[]} */ hits) => {
  const response = await fetch(`${process.env.MODEL_URL}/answer`, { method: "POST", body: JSON.stringify(hits) });
  return response.text();
});

export default (word) => generate(retrieve(word));
