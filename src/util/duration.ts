export const DAY = 86_400_000;

// No "m": it means minutes to some and months to others.
const UNITS: Record<string, number> = { s: 1000, min: 60_000, h: DAY / 24, d: DAY, w: 7 * DAY, y: 365 * DAY };

/** A duration such as `24h` in milliseconds; NaN for anything else. */
export function parseDuration(text: string): number {
  const [, amount, unit = ""] = /^(\d{1,6}) ?([a-z]{1,3})$/.exec(text.toLowerCase()) ?? [];
  return Number(amount) * (UNITS[unit] ?? Number.NaN);
}
