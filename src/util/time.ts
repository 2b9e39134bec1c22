// Durations and RFC 3339 times.

export const DAY = 86_400_000;

// No "m": it means minutes to some and months to others.
const UNITS: Record<string, number> = { s: 1000, min: 60_000, h: DAY / 24, d: DAY, w: 7 * DAY, y: 365 * DAY };

/** A duration such as `24h` in milliseconds; NaN for anything else. */
export function parseDuration(text: string): number {
  const [, amount, unit = ""] = /^(\d{1,6}) ?([a-z]{1,3})$/.exec(text.toLowerCase()) ?? [];
  return Number(amount) * (UNITS[unit] ?? Number.NaN);
}

let second = { start: Number.NaN, text: "" };

/** A faster `toISOString`. It caches the text up to the second, which most consecutive times share. */
export function isoTime(milliseconds: number): string {
  const fraction = ((milliseconds % 1000) + 1000) % 1000;
  const start = milliseconds - fraction;
  if (second.start !== start) second = { start, text: new Date(start).toISOString().slice(0, -4) };
  return `${second.text}${String(fraction).padStart(3, "0")}Z`;
}

const LOCAL = String.raw`(\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]))[Tt]((?:[01]\d|2[0-3]):[0-5]\d):([0-5]\d|60)(\.\d+)?`;
export const TIME_WITHOUT_ZONE = new RegExp(`^${LOCAL}$`);
export const TIME_WITH_ZONE = new RegExp(String.raw`^${LOCAL}([Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)$`);

/** Whether the date that starts `time` is in the calendar. `Date` would turn 30 February into March. */
export function dayExists(time: string): boolean {
  const day = Number(time.slice(8, 10));
  return day <= 28 || new Date(time.slice(0, 10)).getUTCDate() === day;
}

/** Whether the valid timestamp `a` is before `b`. `Date` would round to the millisecond, and refuse a leap second. */
export function precedes(a: string, b: string): boolean {
  if (a.length === b.length && a.endsWith("Z") && b.endsWith("Z") && a[10] === b[10]) return a < b;
  const [x, y] = [instant(a), instant(b)];
  return x.minute === y.minute ? x.seconds < y.seconds : x.minute < y.minute;
}

function instant(time: string): { minute: number; seconds: number } {
  const [, date, minute, second, fraction = "", zone = ""] = TIME_WITH_ZONE.exec(time) ?? [];
  return { minute: Date.parse(`${date}T${minute}:00${zone.toUpperCase()}`), seconds: Number(second + fraction) };
}

/** Gives whole milliseconds since 1970. */
export type Clock = () => number;

/** A clock that starts at the system's time and then only goes forward, even if the system's clock is set. */
export function monotonicClock(): Clock {
  const offset = Date.now() - performance.now();
  let latest = Number.NEGATIVE_INFINITY;
  // A test's fake timers can set `performance.now()` back.
  return () => (latest = Math.max(latest, Math.floor(offset + performance.now())));
}
