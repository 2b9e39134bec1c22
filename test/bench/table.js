/** A Markdown table that also lines up in a terminal. The first row is its head. */
export function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [line(rows[0]), line(widths.map((width) => "-".repeat(width))), ...rows.slice(1).map(line)].join("\n");
}

export const figure = (number) => number.toLocaleString("en-US", { maximumSignificantDigits: 3 });

export const whole = (number) => number.toLocaleString("en-US");

export const times = (ratio) => `${figure(ratio)}×`;
