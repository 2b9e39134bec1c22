// Words and sentences, by fixed rules. Intl.Segmenter would do better, but its answers change with Node's version,
// and a receipt promises the same bytes.

const STOP_WORDS = new Set(
  `a about an and any are as at be been by can could did do does for from had has have how i if in into is it its long
   many me much my of on or our s should so than that the their them then there these they this those to us was we were
   what when where which who why will with would you your`.split(/\s+/),
);

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const WORD = new RegExp(String.raw`([${UNSPACED}]+)|\d+(?:[.,]\d+)+|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+`, "gu");

/** The words that carry meaning, in order, without case, accents or English endings. */
export function terms(text: string) {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replace(/n['’]t\b|(?<=\bcan)not\b/g, " not");
  return [...plain.matchAll(WORD)].flatMap(([word, unspaced]) => {
    if (unspaced) return pairs([...word]);
    return STOP_WORDS.has(word) ? [] : [stem(word)];
  });
}

/** Scripts without spaces are matched by each two characters in a row. */
function pairs(characters: string[]) {
  return characters.length === 1 ? characters : characters.slice(1).map((second, i) => characters[i] + second);
}

function stem(word: string) {
  return word
    .replace(/(?<=[a-z]{2})ie[sd]$/, "y")
    .replace(/(?<=[a-z]{2}[^su])s$/, "")
    .replace(/(?<=[a-z]{3})(ing|ed|e)$/, "")
    .replace(/(?<=[a-z]{2}([a-z]))\1$/, "");
}

// A single line break is no border, since plain text and PDFs wrap their lines, unless it sets off a heading, a list
// item or a table's row.
const BORDER =
  /(?<=[.!?]["'’”)]?)(?<!\b(?:e\.g|i\.e|vs|Dr|Mrs?|Ms|No|[A-Z])\.|^(?: {0,9}|#{1,6} )\d\d?\.)\s(?=\s{0,9}[^\s\p{Ll}])|(?<=[。！？])|\f|\n(?=[ \t]*(?:\n|[-*•|#]|\d+\. ))|\n(?<=^#.{0,200}\n|\|\n)/gmu;

/** A part of a text, by string indices. */
export interface Span {
  start: number;
  end: number;
  text: string;
}

export function sentences(text: string): Span[] {
  const borders = [0, ...Array.from(text.matchAll(BORDER), (match) => match.index), text.length];
  return borders.slice(1).flatMap((end, i) => trimmedSpan(text, borders[i], end) ?? []);
}

export function trimmedSpan(text: string, from: number, to: number): Span | undefined {
  const piece = text.slice(from, to);
  const start = to - piece.trimStart().length;
  const trimmed = piece.trim();
  return trimmed === "" ? undefined : { start, end: start + trimmed.length, text: trimmed };
}

export const isHeading = (sentence: string) => /^#{1,6} .{1,200}$/.test(sentence);

export const oneLine = (text: string) => text.replace(/\s+/g, " ");
