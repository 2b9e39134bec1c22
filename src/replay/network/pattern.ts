// Recorded text as a pattern, with a wildcard wherever a secret was cut. Bytes are held as Latin-1 strings.
import type { Cut, Message } from "../../format/index.js";
import { latin1 } from "../../redact/index.js";
import { toLatin1 } from "../../util/index.js";

export interface Pattern {
  /** Literal text at even positions, cuts at odd ones. */
  pieces: string[];
  /** Only the start was recorded. */
  open?: boolean;
}

/** A multipart boundary is random in each request, so it is replaced by a fixed one. */
export function bodyPattern(body: Uint8Array, mediaType: string, cuts: readonly Cut[] = []): Pattern {
  const text = latin1(body);
  const offsets = cuts.flatMap(({ start, end }) => (start && end ? [Number(start), Number(end)] : []));
  const pieces = [0, ...offsets].map((start, i) => text.slice(start, offsets[i]));
  const boundary = /^multipart\//i.test(mediaType) ? /^--[^\r\n]+/m.exec(text)?.[0] : undefined;
  return { pieces: boundary ? pieces.map((piece) => piece.replaceAll(boundary, "--boundary")) : pieces };
}

/** A head with NUL for each cut byte, so that cuts can be told from real stars, such as those of `accept`. */
export function markCuts({ head, head_cuts }: Pick<Message, "head" | "head_cuts">): string {
  const { pieces } = bodyPattern(toLatin1(head), "", head_cuts);
  return pieces.map((piece, i) => (i % 2 === 0 ? piece : "\0".repeat(piece.length))).join("");
}

/** The pattern for a piece of text that came from `markCuts`. */
export function markedPattern(text: string): Pattern {
  return { pieces: text.split(/(\0+)/) };
}

export function unmarked(text: string): string {
  return text.replaceAll("\0", "*");
}

/** The characters that a secret may have: any that do not end a JSON string, a form field or a line. */
const TOKEN = /[^\s"&]{0,8192}/y;

/** A cut matches as many bytes as it covers, or one token of any length, since a replay may use a different key. */
export function matchesPattern({ pieces, open }: Pattern, text: string): boolean {
  let reached = [0];
  for (const [i, piece] of pieces.entries()) {
    reached =
      i % 2 === 0
        ? reached.filter((at) => text.startsWith(piece, at)).map((at) => at + piece.length)
        : [...new Set(reached.flatMap((at) => endsOfCut(text, at, piece.length)))];
    if (reached.length === 0) return false;
  }
  return open === true || reached.includes(text.length);
}

function endsOfCut(text: string, start: number, length: number): number[] {
  TOKEN.lastIndex = start;
  const token = TOKEN.exec(text)?.[0] ?? "";
  return [start + length, ...Array.from({ length: token.length + 1 }, (_, taken) => start + taken)];
}

/** For display: puts stars in `text` where the pattern has cuts. Each place is found by the text just before it. */
export function maskLike({ pieces }: Pattern, text: string): string {
  let masked = text;
  let from = 0;
  for (let i = 1; i < pieces.length; i += 2) {
    const before = (pieces[i - 1] as string).slice(-12);
    const found = masked.indexOf(before, from);
    if (found < 0) continue;
    const cut = pieces[i] as string;
    const start = found + before.length;
    const after = (pieces[i + 1] as string).slice(0, 1);
    const ends = endsOfCut(masked, start, cut.length);
    const end = ends.find((at) => after !== "" && masked.startsWith(after, at)) ?? (ends.at(-1) as number);
    masked = masked.slice(0, start) + cut + masked.slice(end);
    from = start + cut.length;
  }
  return masked;
}
