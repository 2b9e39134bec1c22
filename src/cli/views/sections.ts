import type { Unsearched } from "../../read/index.js";
import { counted } from "../../util/index.js";
import { paint, safeLine } from "../terminal.js";

const MOST_LINES = 20;

export function unsearchedLines(runs: Unsearched[] = []): string[] {
  const lines = runs.map(({ id, reason }) => `${id}: ${reason}`);
  return titledList(`Could not search ${counted(runs.length, "run")} in full`, lines);
}

export function titledList(title: string, lines: string[], shown = MOST_LINES): string[] {
  if (lines.length === 0) return [];
  const rest =
    lines.length > shown ? [`  and ${counted(lines.length - shown, "more", "more")}; --json lists them all`] : [];
  return [`${title}:`, ...lines.slice(0, shown).map((line) => `  ${safeLine(line)}`), ...rest];
}

export function failedRunLines(title: string, runs: { id: string; reason: string }[]): string[] {
  return titledList(
    paint("red", title),
    runs.map(({ id, reason }) => `${id}: ${reason}`),
  );
}

export function ledgerHeadLine(head: string | null): string[] {
  return head === null ? [] : [`Ledger head: ${head}`];
}
