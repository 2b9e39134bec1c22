import { createRequire } from "node:module";
import { parseArgs } from "node:util";
import { withKeys } from "../files/index.js";
import { FORMATS, StagewireError } from "../format/index.js";
import { codeOf, messageOf, safeText } from "../util/index.js";
import { type Command, type FlagValues, UsageError } from "./command.js";
import { COMMANDS } from "./commands.js";
import { KEY_FLAGS } from "./flags.js";
import { commandHelp, overview, usageLine } from "./help.js";
import { print, printJson } from "./terminal.js";

/** Runs a command line and returns its exit code. Any error is printed, and gives exit code 2. */
export async function runCommandLine(args: string[]): Promise<number> {
  try {
    return await dispatch(args);
  } catch (error) {
    const expected = error instanceof StagewireError || codeOf(error) !== undefined;
    const text = expected ? messageOf(error) : ((error as Error)?.stack ?? String(error));
    process.stderr.write(`stagewire: ${safeText(text)}\n`);
    return 2;
  }
}

async function dispatch([first, ...args]: string[]): Promise<number> {
  if (first === undefined) throw new UsageError(`Name a command.\n\n${await overview()}`);
  if (first === "--version" || first === "-v") printVersion(args.includes("--json"));
  else if (first === "help" && args[0] !== undefined) return runCommand(args[0], ["--help"]);
  else if (["help", "--help", "-h"].includes(first)) print(await overview());
  else return runCommand(first, args);
  return 0;
}

async function runCommand(name: string, args: string[]): Promise<number> {
  const load = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (load === undefined) {
    throw new UsageError(
      `There is no command ${JSON.stringify(name)}. The commands: ${Object.keys(COMMANDS).join(", ")}.`,
    );
  }
  const command = (await load()).default;
  const { values, positionals } = parse(name, command, args);
  if (values.help) {
    print(commandHelp(name, command));
    return 0;
  }
  const least = command.operands.filter((operand) => !operand.startsWith("[")).length;
  const most = command.operands.some((operand) => operand.includes("...")) ? Infinity : command.operands.length;
  if (positionals.length < least || positionals.length > most) {
    const problem =
      positionals.length < least ? `${command.operands[positionals.length]} is missing` : "Too many arguments";
    throw new UsageError(`${problem}.\nUsage: ${usageLine(name, command)}\nExample: ${command.examples[0]}`);
  }
  const { identity, keys, ...flags } = values;
  return withKeys({ identity, keys }, () => command.run(positionals, flags));
}

function parse(
  name: string,
  command: Command,
  args: string[],
): { values: FlagValues<Command["flags"]> & FlagValues<typeof KEY_FLAGS>; positionals: string[] } {
  try {
    const { values, positionals, tokens } = parseArgs({
      args: withNegativeValues(args),
      options: { ...command.flags, ...KEY_FLAGS, help: { type: "boolean", short: "h" } },
      allowPositionals: true,
      tokens: true,
    });
    // `parseArgs` keeps only the last value, and the first may be the policy that protects a run.
    for (const token of tokens as { kind: string; name: string; value?: string }[]) {
      if (token.kind !== "option" || token.value === undefined || command.flags[token.name]?.multiple) continue;
      if (token.value !== (values as Record<string, unknown>)[token.name])
        throw new Error(`--${token.name} takes one value, and was given two.`);
    }
    return { values, positionals } as never;
  } catch (error) {
    throw new UsageError(
      `${messageOf(error).replace(/\. To specify a positional.*/s, "")}\nSee \`stagewire ${name} --help\`.`,
    );
  }
}

/** `parseArgs` would take the `-0.5` of `--observed -0.5` for a flag. */
function withNegativeValues(args: string[]): string[] {
  const isNegativeValue = (at: number): boolean =>
    /^-\.?\d/.test(args[at] ?? "") && /^--[\w-]+$/.test(args[at - 1] ?? "");
  return args.flatMap((arg, at) =>
    isNegativeValue(at) ? [] : isNegativeValue(at + 1) ? `${arg}=${args[at + 1]}` : arg,
  );
}

function printVersion(json: boolean): void {
  const { version }: { version: string } = createRequire(import.meta.url)("stagewire/package.json");
  const list = (formats: readonly string[]): string => formats.map((format) => `\n  ${format}`).join("");
  if (json) printJson({ version, ...FORMATS });
  else print(`stagewire ${version}\n\nWrites:${list(FORMATS.writes)}\n\nReads:${list(FORMATS.reads)}`);
}
