import type { Flag } from "./command.js";

export const FORCE_FLAG = { type: "boolean", help: "Replace the file if it exists" } as const;

export function outFlag(standard: string): Flag & { type: "string" } {
  return { type: "string", value: "FILE", help: `The file to write (default: ${standard})` };
}
