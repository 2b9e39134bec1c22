import type { Flag } from "./command.js";

export const FORCE_FLAG = { type: "boolean", help: "Replace the file if it exists" } as const;

export const NO_CONTENT_FLAG = {
  type: "boolean",
  help: "Pack records and proofs only: no prompt, document or answer",
} as const;

export function outFlag(standard: string): Flag & { type: "string" } {
  return { type: "string", value: "FILE", help: `The file to write (default: ${standard})` };
}

// Flags that `anchor` shares with `review` and with `upgrade`.

export const ACCEPT_FLAG = {
  type: "string",
  multiple: true,
  value: "ID",
  help: "Let a finding through, by its id, its rule or its kind (`personal`), or `all`",
} as const;

export const TIMEOUT_FLAG = { type: "string", value: "SECONDS", help: "For each call (default 30)" } as const;

export function timeoutFrom(seconds: string | undefined): number | undefined {
  return seconds === undefined ? undefined : Number(seconds) * 1000;
}
