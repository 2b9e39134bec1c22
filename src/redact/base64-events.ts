// Bedrock wraps each of a model's own events in base64, where no search of the stream's bytes can read it.
import type { Span } from "../format/index.js";
import { latin1, mergeSpans, SpanCursor } from "./spans.js";

/** The last one may have been broken off. */
const WRAPPED_EVENT = /(?<="bytes": ?")[A-Za-z\d+/]+/g;

/** Runs `find` on the decoded events, one to a line, and gives the groups of base64 that spell what it found. */
export function findInBase64Events(stream: Buffer, find: (events: Buffer) => Span[]): Span[] {
  const events = Array.from(latin1(stream).matchAll(WRAPPED_EVENT), ({ 0: text, index }) => ({
    start: index,
    end: index + text.length,
    decoded: latin1(Buffer.from(text, "base64")),
  }));
  if (events.length === 0) return [];
  const lines = Buffer.from(events.map(({ decoded }) => decoded).join("\n"), "latin1");
  const cursor = new SpanCursor(mergeSpans(find(lines)));
  return events.flatMap(({ start, end, decoded }) =>
    cursor.next(decoded.length + 1).map((span) => ({
      start: start + 4 * Math.floor(span.start / 3),
      end: Math.min(end, start + 4 * Math.ceil(span.end / 3)),
    })),
  );
}
