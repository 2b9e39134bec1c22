import type { Command } from "./command.js";
import { table } from "./terminal.js";

export function usage(name: string, command: Command): string {
  return ["stagewire", name, ...command.operands, "[options]"].join(" ");
}

export function commandHelp(name: string, command: Command): string {
  const flags = Object.entries(command.flags).map(([flag, { value, multiple, help }]) => [
    `  --${flag}${value ? ` ${value}` : ""}`,
    multiple ? `${help} (repeatable)` : help,
  ]);
  return [
    command.summary,
    `Usage: ${usage(name, command)}`,
    `Options:\n${table([...flags, ["  --help", "Print this page"]])}`,
    `Examples:\n${command.examples.map((example) => `  ${example}`).join("\n")}`,
  ].join("\n\n");
}

export function overview(commands: [name: string, command: Command][]): string {
  return [
    "Check, read and hand over the evidence of pipeline runs.",
    "Usage: stagewire COMMAND [options]",
    `Commands:\n${table(commands.map(([name, { summary }]) => [`  ${name}`, summary]))}`,
    "Exit codes: 0 all held, 1 a failure or a difference, 2 could not check or bad usage.",
    "Examples:\n  stagewire verify runs/RUN_ID\n  stagewire verify --help\n  stagewire --version",
  ].join("\n\n");
}
