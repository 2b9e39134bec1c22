import type { Flag } from "./command.js";

export const FORCE_FLAG = { type: "boolean", help: "Replace the file if it exists" } as const;

export const NO_CONTENT_FLAG = {
  type: "boolean",
  help: "Pack records and proofs only: no prompt, document or answer",
} as const;

export function outFlag(standard: string): Flag & { type: "string" } {
  return { type: "string", value: "FILE", help: `The file to write (default: ${standard})` };
}
