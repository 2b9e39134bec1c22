// An error's text often quotes the data that it is about. It is stored as content, outside the record, so that a record
// can be shared without it. In memory, writers and readers work on a record that has the text in place.
import { fromUtf8 } from "../util/index.js";
import { lenientCanonicalText } from "./canonical.js";
import type { Kept } from "./kept.js";
import type { StageRecord } from "./record.js";

/** `outcome` is an error's `body`, or a refusal's `reason`. */
interface ErrorText {
  outcome: string;
  message: string;
  cause?: string;
}

/** Hands the text to `keep`, and leaves its digest in the record. Changes no object that the record may share. */
export function moveErrorTextOut(record: StageRecord, keep: (json: string) => Kept): void {
  const { outcome, stagewire: own } = record;
  if (own?.error === undefined || outcome.class === "ok" || own.withheld?.some(({ side }) => side === "error")) return;
  const { message, cause } = own.error;
  const text = { outcome: outcome.class === "refused" ? outcome.reason : outcome.body, message, cause };
  own.error_text = keep(lenientCanonicalText(text));
  const pointer = pointerTo(own.error_text);
  setText(record, { outcome: pointer, message: pointer });
}

/** `bytes` are those of the record's `error_text`. Throws if they hold no such text. */
export function putErrorTextBack(record: StageRecord, bytes: Uint8Array): void {
  const { outcome, message, cause } = JSON.parse(fromUtf8(bytes));
  if (![outcome, message, cause ?? ""].every((text) => typeof text === "string"))
    throw new SyntaxError("it is not the text of an error");
  setText(record, { outcome, message, cause: cause ?? undefined });
}

/** Whether the record has only the digest of its error's text. */
export function lacksErrorText({ stagewire: own }: StageRecord): boolean {
  return own?.error_text !== undefined && own.error?.message === pointerTo(own.error_text);
}

function pointerTo({ digest }: Kept): string {
  return `(text outside the record: ${digest})`;
}

function setText(record: StageRecord, { outcome: said, message, cause }: ErrorText): void {
  const { outcome, stagewire: own } = record;
  if (own?.error) own.error = { name: own.error.name, message, ...(cause === undefined ? {} : { cause }) };
  if (outcome.class === "refused") record.outcome = { ...outcome, reason: said };
  if (outcome.class === "error") record.outcome = { ...outcome, body: said };
}
