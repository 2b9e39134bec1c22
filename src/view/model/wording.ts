// Recorded values and measures, as text for people.
import { counted, safeText } from "../../util/index.js";

/** Recorded text with its control characters escaped, so that it cannot hide or reorder other text. */
export function visible(text: unknown): string {
  return safeText(String(text).replaceAll("\r\n", "\n"));
}

export function formatSize(bytes: number): string {
  if (bytes < 1e3) return counted(bytes, "byte");
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Always in UTC, so that two readers of one page quote the same time. */
export function formatTime(time: string | null | undefined): string {
  const date = new Date(time ?? Number.NaN);
  return Number.isNaN(date.getTime())
    ? "an unknown time"
    : date
        .toUTCString()
        .slice(5)
        .replace(/ (\S+) GMT/, ", $1 UTC");
}

/** Leaves out the time of day if it is midnight, as it usually is at either end of a period. */
export function formatDayOrTime(time: string): string {
  return formatTime(time).replace(", 00:00:00", "");
}

export function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.!?]$/.test(text) ? "" : "."}`;
}

export function inQuotes(name: unknown): string {
  return `“${name}”`;
}

/** Enough of a digest to tell it from another in a sentence. */
export function shortDigest(digest: string): string {
  return digest.replace(/^(sha256:[0-9a-f]{12})[0-9a-f]{52}$/, "$1…");
}

/** What follows an exchange's URL if its connection went elsewhere. */
export function routeText({ peer, via }: { peer?: string; via?: string }): string {
  return `${peer ? ` at ${peer}` : ""}${via ? ` via ${via}` : ""}`;
}

/** The first three distinct texts, and how many more there are. */
export function few(texts: string[], separator = " and "): string {
  const distinct = [...new Set(texts)];
  return distinct.slice(0, 3).join(separator) + (distinct.length > 3 ? ` and ${distinct.length - 3} more` : "");
}
