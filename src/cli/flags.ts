// Flags that several commands share.
import { type Flag, listFlag, switchFlag, valueFlag } from "./command.js";

export const FORCE_FLAG = switchFlag("Replace the file if it exists");

export const NO_CONTENT_FLAG = switchFlag("Pack records and proofs only: no prompt, document or answer");

export const SOURCES_FLAG = valueFlag("LOCATION", "The store that holds the ingests, if it is another");

export function outFlag(defaultName: string): Flag & { type: "string" } {
  return valueFlag("FILE", `The file to write (default: ${defaultName})`);
}

export const ACCEPT_FLAG = listFlag(
  "ID",
  "Let a finding through, by its id, its rule or its kind (`personal`), or `all`",
);

export const TIMEOUT_FLAG = valueFlag("SECONDS", "For each call (default 30)");

export function timeoutFrom(seconds: string | undefined): number | undefined {
  return seconds === undefined ? undefined : Number(seconds) * 1000;
}

/** Every command takes these, and none reads them: `dispatch` applies them to all that the command opens. */
export const KEY_FLAGS = {
  identity: valueFlag("FILE", "The age identity that opens encrypted runs (or STAGEWIRE_IDENTITY)"),
  keys: valueFlag("LOCATION", "Where the store's keys are (or STAGEWIRE_KEYS; default STORE/_keys)"),
};
