import { styleText } from "node:util";
import type { OnProgress } from "../files/index.js";
import { grouped, safeText } from "../util/index.js";

/** As `safeText`, on one line, so that it cannot pass for a line of ours. */
export function safeLine(text: string): string {
  return safeText(text).replaceAll("\n", "\\n").replaceAll("\t", " ");
}

export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export function print(text = ""): void {
  process.stdout.write(`${text}\n`);
}

/** One line on stderr, which leaves stdout to the result. */
export function printNotice(text: string): void {
  process.stderr.write(`stagewire: ${safeLine(text)}\n`);
}

export function printJson(value: unknown): void {
  print(safeText(JSON.stringify(value, null, 2)));
}

/** Aligns columns. Cells must already be safe; they may be painted. */
export function table(rows: readonly (readonly string[])[]): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes take no room
  const width = (cell: string): number => cell.replace(/\x1b\[\d+m/g, "").length;
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width(cell));
  }
  const pad = (cell: string, column: number): string => cell + " ".repeat((widths[column] ?? 0) - width(cell));
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** Runs `work` with a callback that draws its progress on stderr, if that is a terminal. */
export async function withProgress<T>(label: string, work: (onProgress: OnProgress) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work(() => {});
  let drawn = performance.now();
  const draw = (text: string): boolean => process.stderr.write(`\r\x1b[K${text}`);
  try {
    return await work((done, total) => {
      if (performance.now() - drawn < 100) return;
      drawn = performance.now();
      draw(`${label} ${grouped(done)} of ${grouped(total)}`);
    });
  } finally {
    draw("");
  }
}
