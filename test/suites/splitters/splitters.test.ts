import { CharacterTextSplitter, MarkdownTextSplitter, RecursiveCharacterTextSplitter } from "@langchain/textsplitters";
import { SentenceSplitter, TokenTextSplitter } from "@llamaindex/core/node-parser";
import { MDocument } from "@mastra/rag";
import { describe, expect, test } from "vitest";
import { listSources } from "../../../src/entry/read.js";
import { current, digestOf, stage } from "../../../src/entry/record.js";
import { closedRun, retrieve } from "../../lineage/support.js";
import { inspect } from "../../record/support.js";
import { tempDir } from "../../support/project.js";

const section = (n: number) =>
  `## Règle ${n}\n\nA refund of kind ${n} takes ${n + 3} days 📦. It goes to the card that paid,\nand never to another.\n\nThis notice is repeated, word for word, in every section.`;
const TEXT = `${Array.from({ length: 12 }, (_, n) => section(n)).join("\n\n")}\n\n${"😀🎉🧾".repeat(90)}\n`;

const sizes = { chunkSize: 201, chunkOverlap: 50 };
const tokens = { chunkSize: 80, chunkOverlap: 20 };
const mastra = (strategy) => async (text: string) =>
  (await MDocument.fromText(text).chunk({ strategy, maxSize: 201, overlap: 50 })).map((chunk) => chunk.text);

const SPLITTERS: [string, (text: string) => string[] | Promise<string[]>][] = [
  ["LangChain's recursive", (text) => new RecursiveCharacterTextSplitter(sizes).splitText(text)],
  ["LangChain's Markdown", (text) => new MarkdownTextSplitter(sizes).splitText(text)],
  ["LlamaIndex's sentence", (text) => new SentenceSplitter(tokens).splitText(text)],
  ["LlamaIndex's token", (text) => new TokenTextSplitter(tokens).splitText(text)],
  ["Mastra's recursive", mastra("recursive")],
  ["Mastra's character", mastra("character")],
];

async function ingest(dir: string, text: string, pieces: string[]) {
  const closed = await closedRun(
    dir,
    stage("split", () => current().chunks("chunks", text, pieces, { document: "a.md" })),
  );
  return inspect(closed.dir);
}

describe.each([
  ["LF", TEXT],
  ["CRLF and a BOM", `\uFEFF${TEXT.replaceAll("\n", "\r\n")}`],
])("in a document with %s", (_, text) => {
  test.each(SPLITTERS)("each chunk of %s splitter leads back to its place", async (_, split) => {
    const dir = tempDir();
    // A store keeps UTF-8, so half of an emoji comes back as U+FFFD.
    const pieces = await split(text);
    const stored = pieces.map((piece) => piece.toWellFormed());
    const { chunks } = await (await ingest(dir, text, pieces)).read("split", "chunks");
    expect(chunks.map(({ as_split, digest }) => as_split ?? digest)).toEqual(stored.map(digestOf));
    const starts = chunks.map(({ start }) => Number(start));
    expect(starts).toEqual(starts.toSorted((a, b) => a - b));
    const { sources } = await listSources((await closedRun(dir, () => retrieve(stored))).dir);
    const long = stored.filter((piece) => [...piece.replaceAll("\r", "")].length >= 32);
    expect(sources).toHaveLength(new Set(long.map(digestOf)).size);
  });
});

test("a chunk from which the splitter took blank lines is declared", async () => {
  const text = "One paragraph.\n\n\n\nAnother paragraph.";
  const recorded = await ingest(tempDir(), text, await new CharacterTextSplitter().splitText(text));
  expect(recorded.record("split").stagewire.not_recorded[0].reason).toMatch(/1 of 1 pieces are not in their text/);
});
