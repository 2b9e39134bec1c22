import { dayExists, parseDuration } from "../util/index.js";
import { UsageError } from "./command.js";

const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?$/i;

/** A flag's value as a moment: an age such as `90d`, or a date, with or without a time. Without a zone it is UTC. */
export function parseMoment(flag: string, text: string, now = new Date()): Date {
  const moment = agoFrom(now, text.trim()) ?? dateOf(text.trim());
  if (moment && !Number.isNaN(moment.getTime())) return moment;
  throw new UsageError(
    `--${flag} takes an age in s, min, h, d, w or y, such as 90d, or a date such as 2026-03-31 or 2026-03-31T14:00Z. It got ${JSON.stringify(text)}.`,
  );
}

/** `--since` and `--until`. Each that is given must hold, so the narrowest period counts. */
export function periodFrom({ since, until }: { since?: string[]; until?: string[] }): { since?: Date; until?: Date } {
  return { since: momentsOf("since", since).at(-1), until: momentsOf("until", until)[0] };
}

/** The values of a flag that may be repeated, earliest first. */
export function momentsOf(flag: string, texts: string[] = []): Date[] {
  return texts.map((text) => parseMoment(flag, text)).sort((a, b) => a.getTime() - b.getTime());
}

/** Years go by the calendar, so that `1y` is this day of last year. */
function agoFrom(now: Date, text: string): Date | undefined {
  const length = parseDuration(text);
  if (Number.isNaN(length)) return undefined;
  if (!/y$/i.test(text)) return new Date(now.getTime() - length);
  return new Date(new Date(now).setUTCFullYear(now.getUTCFullYear() - Number.parseInt(text, 10)));
}

function dateOf(text: string): Date | undefined {
  const [, day, time = "00:00", zone = "Z"] = DATE.exec(text) ?? [];
  return day && dayExists(day) ? new Date(`${day}T${time}${zone.toUpperCase()}`) : undefined;
}
