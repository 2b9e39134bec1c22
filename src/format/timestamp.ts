import type { Shape } from "./shape.js";

const LOCAL = String.raw`(\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]))[Tt]((?:[01]\d|2[0-3]):[0-5]\d):([0-5]\d|60)(\.\d+)?`;
const WITHOUT_ZONE = new RegExp(`^${LOCAL}$`);
const WITH_ZONE = new RegExp(String.raw`^${LOCAL}([Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)$`);

/** RFC 3339. `Date.parse` alone would take 30 February, and a time without a zone as local. */
export const timestamp: Shape = (found) => {
  if (typeof found === "string" && WITH_ZONE.test(found) && dayExists(found)) return undefined;
  const code = typeof found === "string" && WITHOUT_ZONE.test(found) ? "time-without-zone" : undefined;
  return { path: [], wanted: "an RFC 3339 time with its zone", found, ...(code && { code }) };
};

/** Of a text that starts with a date. `Date` would turn 30 February into March. */
export function dayExists(time: string): boolean {
  const day = Number(time.slice(8, 10));
  return day <= 28 || new Date(time.slice(0, 10)).getUTCDate() === day;
}

/** Of two valid timestamps. `Date` alone would round to the millisecond, and refuse a leap second. */
export function precedes(a: string, b: string): boolean {
  if (a.length === b.length && a.endsWith("Z") && b.endsWith("Z") && a[10] === b[10]) return a < b;
  const [x, y] = [instant(a), instant(b)];
  return x.minute === y.minute ? x.seconds < y.seconds : x.minute < y.minute;
}

function instant(time: string): { minute: number; seconds: number } {
  const [, date, minute, second, fraction = "", zone = ""] = WITH_ZONE.exec(time) ?? [];
  return { minute: Date.parse(`${date}T${minute}:00${zone.toUpperCase()}`), seconds: Number(second + fraction) };
}
