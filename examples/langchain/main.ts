// npm run demo:langchain [-- "a question"]
// LangChain.js: one run ingests a handbook, and another answers from it. A stage is a plain function, so it goes
// wherever a RunnableLambda does. No metadata travels with the chunks: their digests lead back to their documents.

import { Document } from "@langchain/core/documents";
import { RunnablePassthrough, RunnableSequence } from "@langchain/core/runnables";
import { ChatOpenAI } from "@langchain/openai";
import { RecursiveCharacterTextSplitter } from "@langchain/textsplitters";
import { current, run, stage } from "stagewire";
import { listSources } from "stagewire/read";
import { FAQ, POLICIES } from "../shared/handbook.ts";
import { lookUp } from "../shared/lookup.ts";
import { promptFor } from "../shared/prompt.ts";
import { startStandIn } from "../shared/stand-in.ts";

const standIn = await startStandIn();
const model = new ChatOpenAI({ model: "stand-in", apiKey: "unused", configuration: { baseURL: standIn.baseURL } });
const splitter = new RecursiveCharacterTextSplitter({ chunkSize: 80, chunkOverlap: 20 });
/** In place of a vector store. */
const index: Document[] = [];

const ingest = stage("ingest", async (document: string, text: string) => {
  const pieces = await splitter.splitText(text);
  current().chunks("chunks", text, pieces, { document });
  index.push(...pieces.map((pageContent) => new Document({ pageContent })));
});

const asSource = ({ pageContent }: Document) => ({ title: "Handbook", text: pageContent });

const retrieve = stage("retrieve", (question: string) =>
  index.filter((chunk) => lookUp([asSource(chunk)], question).length > 0),
);

const generate = stage(
  "generate",
  async (question: string, chunks: Document[]) => (await model.invoke(promptFor(question, chunks.map(asSource)))).text,
  { output: "model-generated" },
);

// LangChain passes each step its config as a second argument. The arrows keep that out of the records.
const chain = RunnableSequence.from<string, string>([
  { question: new RunnablePassthrough(), chunks: (question: string) => retrieve(question) },
  ({ question, chunks }) => generate(question, chunks),
]);

const ingested = await run({ stages: [ingest] }, async () => {
  for (const { title, text } of [...POLICIES, ...FAQ]) await ingest(title, text);
});
await ingested.closed;

const input = process.argv[2] ?? "When is shipping free?";
const { value, closed } = await run({ input, stages: [retrieve, generate] }, (question) => chain.invoke(question));
const { dir } = await closed;
standIn.close();

console.log(`${value}\n`);
for (const { document, start, end, uses } of (await listSources(dir)).sources) {
  console.log(`${document}, bytes ${start} to ${end}: ${uses.join(", ")}`);
}
console.log(`\n${dir}`);
