// A form repeats a password under a name such as `confirm`. A booking's code may stand under the same name, so the
// value is a secret only if it equals one beside it.
import type { Recognised } from "./spans.js";

const NAMES = "(?:confirm(?:ation)?|repeat|retype|again|verify)";
const IS_NAME = new RegExp(`^${NAMES}$`, "i");
/** In JSON, also escaped, or in a query. */
const FIELD = new RegExp(`\\b${NAMES}(?:\\\\{0,15}": ?\\\\{0,15}"|=)`, "gi");
/** A form has few secrets. The limit keeps the time linear in a text that has many. */
const MOST_COMPARED = 8;

export function namesConfirmation(name: string): boolean {
  return name.length <= 12 && IS_NAME.test(name);
}

/** The fields of `text` that repeat one of the secrets that were `found` in it. */
export function confirmationsIn(text: string, found: readonly Recognised[]): Recognised[] {
  if (found.length === 0) return [];
  const values = found.slice(0, MOST_COMPARED).map(({ start, end }) => text.slice(start, end));
  return Array.from(text.matchAll(FIELD)).flatMap(({ 0: name, index }) => {
    const start = index + name.length;
    const isWhole = (value: string): boolean => /^["&\\\s]?$/.test(text.charAt(start + value.length));
    const repeated = values.find((value) => value !== "" && text.startsWith(value, start) && isWhole(value));
    return repeated ? { rule: "named-credential", start, end: start + repeated.length } : [];
  });
}
