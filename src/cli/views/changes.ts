import type { Change } from "../../diff/index.js";
import { groupBy } from "../../util/index.js";
import { paint, safeLine } from "../terminal.js";

const INLINE = 60;

/** Short changes take one line, as `topK 5 → 3`. Long ones take a line for each side. */
function changeLines(change: Change & { kind?: string }): string[] {
  const { kind, before, after } = change;
  const label = safeLine([kind !== "model" && kind?.replace("-", " "), change.path].filter(Boolean).join(" "));
  if (before === undefined && after === undefined) return [`${label} has more differences`];
  if (before !== undefined && after !== undefined && before.length + after.length <= INLINE) {
    return [`${label} ${safeLine(before)} → ${safeLine(after)}`];
  }
  return [
    label,
    ...(before === undefined ? [] : [paint("red", `  - ${safeLine(before)}`)]),
    ...(after === undefined ? [] : [paint("green", `  + ${safeLine(after)}`)]),
  ];
}

/** Indented lines for the first `shown` changes. */
export function someChanges(changes: readonly Change[], shown = 5): string[] {
  const rest = changes.length > shown ? ["… and more; --json lists them"] : [];
  return [...changes.slice(0, shown).flatMap(changeLines), ...rest].map((line) => `    ${line}`);
}

/** The first `most` items of each kind, in their order. */
export function firstOfEach<T>(items: T[], kindOf: (item: T) => string, most: number): T[] {
  const listed = new Set([...groupBy(items, kindOf).values()].flatMap((group) => group.slice(0, most)));
  return items.filter((item) => listed.has(item));
}
