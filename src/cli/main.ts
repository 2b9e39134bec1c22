#!/usr/bin/env node
import { parseArgs } from "node:util";
import { codeOf, messageOf, StagewireError } from "../format/errors.js";
import { type Command, type ExitCode, type FlagValues, UsageError } from "./command.js";
import { commandHelp, usage } from "./help.js";
import { print, safeText } from "./terminal.js";

async function main([name, ...args]: string[]): Promise<ExitCode> {
  const command: Command = (await import(`./commands/${name}.ts`)).default;
  const options = { ...command.flags, help: { type: "boolean", short: "h" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (values.help) {
    print(commandHelp(String(name), command));
    return 0;
  }
  const least = command.operands.filter((operand) => !operand.startsWith("[")).length;
  const most = command.operands.some((operand) => operand.includes("...")) ? Infinity : command.operands.length;
  if (positionals.length < least || positionals.length > most) {
    throw new UsageError(`Usage: ${usage(String(name), command)}`);
  }
  return command.run(positionals, values as FlagValues<Command["flags"]>);
}

process.exitCode = await main(process.argv.slice(2)).catch((error: unknown): ExitCode => {
  const expected = error instanceof StagewireError || codeOf(error) !== undefined;
  process.stderr.write(`stagewire: ${safeText(expected ? messageOf(error) : String((error as Error).stack))}\n`);
  return 2;
});
