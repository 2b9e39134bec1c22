// npm run demo:dense [-- "a question" --batch-size N]
// Dense retrieval with a local embedder, recorded as receipts. The first start downloads Xenova/all-MiniLM-L6-v2 (23 MB)
// from Hugging Face, into $MODEL_CACHE if that is set.
//
// In this folder, `npx stagewire rederive RUN --module pipeline.ts` gets the same bytes in a new process. With other
// weights under the same name it says NOT RUN. Another kind of processor may round differently, which is untested.
import { parseArgs } from "node:util";
import { run } from "stagewire";
import { FAQ, POLICIES } from "../shared/handbook.ts";
import pipeline, { embed, rank } from "./pipeline.ts";

const options = { "batch-size": { type: "string", default: "4" } } as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (!/^[1-9]\d*$/.test(values["batch-size"])) {
  console.error("--batch-size takes a whole number from 1.");
  process.exit(2);
}

const input = {
  // It shares no word with the passage that answers it.
  question: positionals.join(" ") || "My bike broke. Is it guaranteed?",
  texts: [...POLICIES, ...FAQ].map(({ text }) => text),
  batchSize: Number(values["batch-size"]),
};
const { value, closed } = await run(
  { input, inputLabel: "externally-sourced", stages: [embed, rank], policy: "fail-closed" },
  pipeline,
);

for (const { score, text } of value.slice(0, 3)) console.log(`${score.toFixed(3)}  ${text}`);
console.log(`\n${(await closed).dir}`);
