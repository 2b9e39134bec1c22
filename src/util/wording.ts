// Formats values for one-line messages. Untrusted text can be of any length, so quotes and lists are cut short.

/** The first `most` characters of a text, and an ellipsis if it has more. */
export function truncated(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
}

export function quoted(text: string): string {
  return JSON.stringify(truncated(text, 100));
}

export function listed(items: Iterable<string>, most = 8): string {
  const all = [...items];
  const shown = all.slice(0, most).map(quoted).join(", ");
  return all.length > most ? `${shown} and ${all.length - most} more` : shown;
}

export function counted(number: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(number)} ${number === 1 ? noun : plural}`;
}

/** Adds thousands separators. `toLocaleString` would cost 30 ms on first use. */
export function grouped(number: number): string {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function duration(ms: number): string {
  if (Number.isNaN(ms)) return "unknown";
  if (ms < 1e3) return ms < 1 ? "<1 ms" : `${Math.round(ms)} ms`;
  return ms < 120e3 ? `${(ms / 1e3).toFixed(2)} s` : `${grouped(Math.round(ms / 60e3))} min`;
}

// Control characters other than tab and line feed, and the marks that reorder text.
const UNSAFE = /[^\P{Cc}\t\n]|[\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** Escapes the characters that could hide or reorder text, or control a terminal. Line breaks stay. */
export function safeText(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** `text` as one word of a POSIX shell's command. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
