import type { Command, Flag } from "./command.js";
import { COMMANDS } from "./commands.js";
import { KEY_FLAGS } from "./flags.js";
import { table } from "./terminal.js";

export function usageLine(name: string, command: Command): string {
  return ["stagewire", name, ...command.operands, "[options]"].join(" ");
}

/** Breaks a paragraph into lines of at most 100 characters, and keeps the line breaks that it has. */
function wrap(paragraph: string): string {
  return paragraph.replace(/(.{1,100})(?: |\n|$)/g, "$1\n").trimEnd();
}

export function commandHelp(name: string, command: Command): string {
  const flags = Object.entries<Flag>({ ...command.flags, ...KEY_FLAGS }).map(([flag, { value, multiple, help }]) => [
    `  --${flag}${value ? ` ${value}` : ""}`,
    multiple ? `${help} (repeatable)` : help,
  ]);
  return [
    command.summary,
    `Usage: ${usageLine(name, command)}`,
    `Options:\n${table([...flags, ["  --help", "Print this page"]])}`,
    ...(command.notes ?? []).map(wrap),
    `Examples:\n${command.examples.map((example) => `  ${example}`).join("\n")}`,
  ].join("\n\n");
}

/** What each command is for, in the order in which people come to need them. */
const JOBS = {
  "Check and read": ["verify", "explain", "show", "sources", "report"],
  "Find and count": ["ls", "ui", "usage", "changes", "sql"],
  "Debug and test": ["replay", "rederive", "diff"],
  "Keep a store": ["push", "seal", "recover", "erase", "rekey"],
  "Prove who and when": ["keygen", "sign", "review", "anchor", "upgrade"],
  "Hand over for audit": ["sample", "export", "prml"],
};

export async function overview(): Promise<string> {
  const summaries = new Map<string, string>();
  for (const [name, load] of Object.entries(COMMANDS)) summaries.set(name, (await load()).default.summary);
  const width = Math.max(...Object.keys(COMMANDS).map((name) => name.length));
  const row = (name: string): string => `  ${name.padEnd(width)}  ${summaries.get(name)}`;
  return [
    "Check, read and hand over the evidence of pipeline runs.",
    "Usage: stagewire COMMAND [options]",
    ...Object.entries(JOBS).map(([job, names]) => [`${job}:`, ...names.map(row)].join("\n")),
    "Exit codes: 0 all held, 1 a failure or a difference, 2 could not check or bad usage.",
    "Examples:\n  stagewire verify runs/RUN_ID\n  stagewire --version",
    "For a command's options and examples: stagewire COMMAND --help",
  ].join("\n\n");
}
