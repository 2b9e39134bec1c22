// An ingest of documents with ten chunks each, and queries that retrieve five of those chunks and prompt with them.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { current, run, stage } from "stagewire";
import { timed } from "../sampling.js";

export const CHUNKS_IN_DOCUMENT = 10;
/** Every tenth query retrieves this document, and no other does. */
export const WANTED = 0;

export const nameOf = (document) => `handbook/page-${document}.md`;

export const chunkOf = (document, number) =>
  `Section ${number} of page ${document}. ${"A refund is paid to the card that paid for the order. ".repeat(7)}`.trim();

/** `named: false` records the same chunks without their documents' names. */
export async function ingest({ dir, documents, named = true }) {
  const split = stage("split", (name, text) => {
    const pieces = text.split("\n\n");
    current().chunks("chunks", text, pieces, named ? { document: name } : {});
    return pieces;
  });
  let mebibytes;
  const { value, wall, cpu } = await timed(async () => {
    const { closed } = await run({ dir, stages: [split] }, async () => {
      for (let document = 0; document < documents; document++) {
        const chunks = Array.from({ length: CHUNKS_IN_DOCUMENT }, (_, number) => chunkOf(document, number));
        split(nameOf(document), chunks.join("\n\n"));
      }
      gc();
      const { heapUsed, arrayBuffers } = process.memoryUsage();
      mebibytes = (heapUsed + arrayBuffers) / 2 ** 20;
    });
    return closed;
  });
  assert.ok(value.complete, value.error);
  return { wall, cpu, mebibytes };
}

export async function ask({ dir, runs, documents }) {
  const server = createServer(async (request, response) => {
    const content = `The answer to a prompt of ${(await text(request)).length} bytes is in the first source.`;
    response.end(JSON.stringify({ model: "gpt-4o", choices: [{ message: { content } }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1/chat/completions`;
  const config = { topK: 5 };
  const documentAt = (number, rank) =>
    rank === 0 && number % 10 === 7 ? WANTED : 1 + (((number * 5 + rank) * 7919) % (documents - 1));
  const retrieve = stage(
    "retrieve",
    (number) => Array.from({ length: 5 }, (_, rank) => chunkOf(documentAt(number, rank), rank)),
    { instrument: { id: "index", version: "1.0.0", config } },
  );
  const generate = stage("generate", async (chunks) => {
    const body = JSON.stringify({ model: "gpt-4o", messages: [{ role: "user", content: chunks.join("\n\n") }] });
    return (await (await fetch(url, { method: "POST", body })).json()).choices[0].message.content;
  });
  let last;
  for (let number = 0; number < runs; number++) {
    // One change for `changes` to find.
    if (number === runs >> 1) config.topK = 6;
    const options = { dir, stages: [retrieve, generate], packed: true, tags: { user: `user-${number % 10}` } };
    last = await (await run(options, () => generate(retrieve(number)))).closed;
    assert.ifError(last.error);
  }
  server.close().closeAllConnections();
  return { last: last.id };
}
