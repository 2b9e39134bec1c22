// Records the store `runs` that each page starts with, and prints the last run's folder.
import { run } from "stagewire";
import pipeline, { generate, retrieve } from "./pipeline.js";

let last;
for (const input of ["Shipping", "days", "free", "Refunds"]) {
  last = await (await run({ stages: [retrieve, generate], input }, pipeline)).closed;
}
console.log(`runs/${last.id}`);
