let second = { start: Number.NaN, text: "" };

/** As `toISOString`, which costs a microsecond or two. Most of a run's times share their second with the one before. */
export function isoTime(milliseconds: number): string {
  const fraction = ((milliseconds % 1000) + 1000) % 1000;
  const start = milliseconds - fraction;
  if (second.start !== start) second = { start, text: new Date(start).toISOString().slice(0, -4) };
  return `${second.text}${String(fraction).padStart(3, "0")}Z`;
}
