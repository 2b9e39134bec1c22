const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/i;

/** RFC 3339 with a zone, or a date, which means its start in UTC. In milliseconds; NaN for anything else. */
export function parseInstant(text: unknown): number {
  const day = typeof text === "string" ? INSTANT.exec(text)?.[1] : undefined;
  // Date.parse rolls 30 February over into March.
  return day !== undefined && new Date(day).toJSON()?.startsWith(day)
    ? Date.parse(String(text).replace(" ", "T"))
    : Number.NaN;
}

export function formatInstant(time: number): string {
  return new Date(time).toISOString().replace(".000Z", "Z");
}

const UNITS = [
  ["days", 86_400],
  ["hours", 3_600],
  ["minutes", 60],
] as const;

/** Rounded up, so that a window is never understated. */
export function formatDuration(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  const [unit, size] = UNITS.find(([, size]) => seconds >= 3 * size) ?? ["seconds", 1];
  const amount = Math.ceil(seconds / size);
  return amount === 1 ? "1 second" : `${amount} ${unit}`;
}
