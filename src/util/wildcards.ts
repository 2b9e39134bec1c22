/** Matches `text` against a glob in which `*` stands for any text. Unlike a RegExp, it never backtracks. */
export function fitsWildcards(pattern: string, text: string): boolean {
  const [first = "", ...pieces] = pattern.split(/\*+/);
  const last = pieces.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}
