import { StagewireError } from "../format/index.js";

/** 0: all held. 1: a failure or a difference. 2: could not check, or bad usage. */
export type ExitCode = 0 | 1 | 2;

/** The exit codes that PRML's specification adds, which only `stagewire prml` uses. */
type PrmlExitCode = 3 | 10 | 11;

export const EXIT_CODES = { PASS: 0, FAIL: 1, "NOT-RUN": 2 } as const;

export interface Flag {
  type: "boolean" | "string";
  multiple?: true;
  /** What `--help` calls the flag's value, such as FILE. */
  value?: string;
  help: string;
}

type ValueOf<F extends Flag> = F["type"] extends "boolean" ? boolean : F["multiple"] extends true ? string[] : string;

export type FlagValues<Flags extends Record<string, Flag>> = { [Name in keyof Flags]?: ValueOf<Flags[Name]> };

export interface Command<Flags extends Record<string, Flag> = Record<string, Flag>> {
  summary: string;
  /** Such as `["RUN", "[STAGE]"]` or `["RUN..."]`. The number of arguments is checked before `run` is called. */
  operands: readonly string[];
  flags: Flags;
  /** Paragraphs that `--help` prints after the options, such as what each exit code means. They are wrapped to fit. */
  notes?: readonly string[];
  examples: readonly string[];
  /** A thrown `StagewireError` is printed as its message, with exit code 2. */
  run(operands: string[], flags: FlagValues<Flags>): Promise<ExitCode | PrmlExitCode>;
}

export function defineCommand<const Flags extends Record<string, Flag>>(command: Command<Flags>): Command<Flags> {
  return command;
}

export class UsageError extends StagewireError<"usage"> {
  constructor(message: string) {
    super("usage", message);
  }
}

export function switchFlag(help: string): Flag & { type: "boolean" } {
  return { type: "boolean", help };
}

export function valueFlag(value: string, help: string): Flag & { type: "string" } {
  return { type: "string", value, help };
}

/** A flag that may be given several times. */
export function listFlag(value: string, help: string): Flag & { type: "string"; multiple: true } {
  return { type: "string", multiple: true, value, help };
}

export const JSON_FLAG = switchFlag("Print JSON instead of text");
