// Rows as a table, for the terminal.
import type { RowTable } from "../../format/index.js";
import { paint, safeLine, table } from "../../util/index.js";
import { dim, firstLines, indent, shortLine } from "./parts.js";

const MOST = { rows: 20, characters: 60 };

export function tableText({ columns, rows }: RowTable, full: boolean): string {
  const cell = (text: string | null): string => (text === null ? dim("NULL") : shortLine(text, full, MOST.characters));
  const shown = full ? rows : rows.slice(0, MOST.rows + 1);
  const cells = [columns.map((name) => paint("bold", safeLine(name))), ...shown.map((row) => row.map(cell))];
  const [header, ...lines] = table(cells).split("\n");
  const body = firstLines([...rows.keys()], MOST.rows, full, (at) => lines[at] ?? "");
  return indent([header, ...body].join("\n"), dim("│ "));
}
