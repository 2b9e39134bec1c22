// Finds a splitter's chunks in the text that it split. Splitters trim, overlap and repeat, and give no offsets.
import type { Span } from "../../format/index.js";

/** Where `piece` starts, given the place of the piece before it, or -1. */
type NextPlace = (text: string, piece: string, before: Span) => number;

/**
 * The place of each piece, or `undefined` for one that `text` does not hold exactly. Where a piece occurs more than
 * once, the order of the pieces decides.
 */
export function placePieces(text: string, pieces: readonly string[]): (Span | undefined)[] {
  const spread = placeAll(text, pieces, withLeastOverlap);
  if (spread.isInOrder) return spread.places;
  const overlapped = placeAll(text, pieces, withMostOverlap);
  return (overlapped.isInOrder ? overlapped : spread).places;
}

function placeAll(
  text: string,
  pieces: readonly string[],
  next: NextPlace,
): { places: (Span | undefined)[]; isInOrder: boolean } {
  let before: Span = { start: -1, end: 0 };
  let isInOrder = true;
  const places = pieces.map((piece) => {
    if (piece === "") return { start: before.end, end: before.end };
    let start = next(text, piece, before);
    if (start < 0) {
      start = text.lastIndexOf(piece, before.end);
      if (start < 0) return undefined;
      isInOrder = false;
    }
    before = { start, end: start + piece.length };
    return before;
  });
  return { places, isInOrder };
}

/** The first place that starts after the piece before starts, and ends after it ends. */
const withMostOverlap: NextPlace = (text, piece, before) =>
  text.indexOf(piece, Math.max(before.start + 1, before.end - piece.length + 1));

/** The last such place that skips nothing but white space. */
const withLeastOverlap: NextPlace = (text, piece, before) => {
  const first = withMostOverlap(text, piece, before);
  if (first < 0 || first >= before.end) return first;
  let limit = before.end;
  while (text[limit]?.trim() === "") limit++;
  return text.lastIndexOf(piece, limit);
};
