// Records the store `runs` that each page starts with, and prints the last run's folder.
import { run } from "stagewire";
import pipeline, { generate, retrieve } from "./pipeline.js";

let id = "";
for (const input of ["Shipping", "days", "free", "Refunds"]) {
  ({ id } = await run({ stages: [retrieve, generate], input }, pipeline));
}
console.log(`runs/${id}`);
