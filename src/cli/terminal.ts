import type { OnProgress } from "../files/index.js";
import { grouped, safeLine, safeText } from "../util/index.js";

export { paint, safeLine, table } from "../util/index.js";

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

/** Prints a command's result as JSON if --json was given, and as text otherwise. */
export function printResult(result: unknown, json: boolean | undefined, text: () => string): void {
  if (json) printJson(result);
  else print(text());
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
