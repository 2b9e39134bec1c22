import { UsageError } from "./command.js";

const HOUR = 3_600_000;
// No "m": it means minutes to some and months to others, and `erase` acts on the answer.
const UNITS: Record<string, number> = { s: 1000, min: 60_000, h: HOUR, d: 24 * HOUR, w: 7 * 24 * HOUR };
const AGE = /^(\d{1,6}) ?(s|min|h|d|w|y)$/i;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?$/i;

/** A flag's value as a moment: an age such as `90d`, or a date, with or without a time. Without a zone it is UTC. */
export function parseMoment(flag: string, text: string, now = new Date()): Date {
  const moment = agoFrom(now, text.trim()) ?? dateOf(text.trim());
  if (moment && !Number.isNaN(moment.getTime())) return moment;
  throw new UsageError(
    `--${flag} takes an age in s, min, h, d, w or y, such as 90d, or a date such as 2026-03-31 or 2026-03-31T14:00Z. It got ${JSON.stringify(text)}.`,
  );
}

function agoFrom(now: Date, text: string): Date | undefined {
  const [, amount, unit] = AGE.exec(text) ?? [];
  if (unit === undefined) return undefined;
  const length = UNITS[unit.toLowerCase()];
  if (length !== undefined) return new Date(now.getTime() - Number(amount) * length);
  return new Date(new Date(now).setUTCFullYear(now.getUTCFullYear() - Number(amount)));
}

function dateOf(text: string): Date | undefined {
  const [, day, time = "00:00", zone = "Z"] = DATE.exec(text) ?? [];
  // `Date` would turn 30 February into March.
  return day && new Date(day).toJSON()?.startsWith(day) ? new Date(`${day}T${time}${zone.toUpperCase()}`) : undefined;
}
