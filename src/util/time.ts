let second = { start: Number.NaN, text: "" };

/** A faster `toISOString`. It caches the text up to the second, which most consecutive times share. */
export function isoTime(milliseconds: number): string {
  const fraction = ((milliseconds % 1000) + 1000) % 1000;
  const start = milliseconds - fraction;
  if (second.start !== start) second = { start, text: new Date(start).toISOString().slice(0, -4) };
  return `${second.text}${String(fraction).padStart(3, "0")}Z`;
}
