import { current, stage } from "stagewire";
import { isHeading, type Span, sentences, trimmedSpan } from "../../shared/text.ts";
import type { Chunk, Document } from "../types.ts";

const rule = "whole sentences up to chunkSize; a heading or a page starts a new chunk";

/** S3. The size is an argument, not pinned config, so that one module can re-derive a run of any size. */
export const chunking = stage(
  "chunking",
  (documents: Document[], chunkSize: number): Chunk[] => {
    const chunks = documents.flatMap(({ path, text }) => {
      const spans = split(text, chunkSize);
      // This one line leads every later answer back to its document. The chunk's digest is the link.
      current().chunks("spans", text, spans, { document: path });
      return spans.map(({ start, end, page, heading }) => ({ path, page, heading, text: text.slice(start, end) }));
    });
    current().assert({ chunks: chunks.length }, { chunkSize, size_unit: "utf16-code-unit" });
    return chunks;
  },
  {
    rederivable: true,
    instrument: { id: "rag-chunking", version: "1.0.0", kind: "chunker", config: { rule } },
    inputs: [
      { name: "documents", trust: "externally-sourced" },
      { name: "chunkSize", trust: "operator-authored" },
    ],
    output: { name: "chunks", trust: "externally-sourced" },
  },
);

function split(text: string, size: number) {
  const spans: { start: number; end: number; page: number | null; heading: string }[] = [];
  let page = text.includes("\f") ? 1 : null;
  let heading = "";
  for (const piece of sentences(text).flatMap((sentence) => piecesOf(text, sentence, size))) {
    const open = spans.at(-1);
    const pagesTurned = text.slice(open?.end ?? 0, piece.start).split("\f").length - 1;
    if (page !== null && pagesTurned > 0) page += pagesTurned;
    // A "#" in a PDF, or in the middle of a line, marks no heading.
    const isTitle = page === null && (text[piece.start - 1] ?? "\n") === "\n" && isHeading(piece.text);
    if (isTitle) heading = piece.text.replace(/^#+ /, "");
    if (open && pagesTurned === 0 && !isTitle && piece.end - open.start <= size) open.end = piece.end;
    else spans.push({ start: piece.start, end: piece.end, page, heading });
  }
  return spans;
}

/** A sentence longer than a chunk is cut at a space if it has one, and never inside a surrogate pair. */
function piecesOf(text: string, { start, end }: Span, size: number) {
  const pieces = [];
  while (end - start > size) {
    const space = text.slice(start, start + size + 1).search(/\s\S*$/);
    let cut = start + (space > 0 ? space : size);
    if (text.codePointAt(cut - 1)! > 0xffff) cut--;
    pieces.push(trimmedSpan(text, start, cut));
    start = cut;
  }
  return [...pieces, trimmedSpan(text, start, end)].filter((piece) => piece !== undefined);
}
