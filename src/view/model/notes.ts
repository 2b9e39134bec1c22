// Each way in which a record holds less than the whole, in words.
import type { Cut, Entry, Exchange, Message, StageRecord } from "../../format/index.js";

export interface Note {
  kind:
    | "downgraded"
    | "cut"
    | "partial"
    | "withheld"
    | "not-recorded"
    | "placeholder"
    | "inexact"
    | "unsearched"
    | "undeclared";
  text: string;
}

const noteIf = (condition: unknown, kind: Note["kind"], text: string): Note[] => (condition ? [{ kind, text }] : []);

function cutNotes(cuts: readonly Cut[] | undefined, place: string): Note[] {
  const reasons = [...new Set(cuts?.map((cut) => cut.reason))].join(", ");
  return noteIf(cuts?.length, "cut", `${place}: ${reasons}`);
}

export function entryNotes(entry: Entry): Note[] {
  const name = entry.label ?? entry.name;
  const parts = entry.placeholders === "1" ? "1 part is" : `${entry.placeholders} parts are`;
  return [
    ...cutNotes(entry.cuts, name),
    ...noteIf(entry.partial, "partial", `${name}: ${entry.partial}`),
    ...noteIf(entry.placeholders, "placeholder", `${name} (${parts} not data, such as a client)`),
  ];
}

/** Of the head and the framing. The body's entry has its own. */
export function messageNotes(message: Message, side: string): Note[] {
  const saidAlready =
    message.no_body === "withheld" || (message.decoded && message.inexact?.includes("stored decoded"));
  return [
    ...cutNotes(message.head_cuts, `${side} head`),
    ...cutNotes(message.trailer_cuts, `${side} trailers`),
    ...cutNotes(message.framing?.cuts, `${side} framing`),
    ...noteIf(message.head_form !== "wire", "inexact", `the ${side} head is decoded fields, not wire bytes`),
    ...noteIf(message.decoded, "inexact", `the ${side} body was decompressed, to cut a secret from it`),
    ...noteIf(!saidAlready && message.inexact, "inexact", `${side}: ${message.inexact}`),
    ...noteIf(message.unsearched, "unsearched", `${side} body: ${message.unsearched}`),
    ...noteIf(message.no_body === "withheld", "withheld", `${side} body`),
    ...noteIf(message.no_body === "not-recorded", "not-recorded", `${side} body`),
  ];
}

export function stateNotes({ state, reason }: Exchange): Note[] {
  return noteIf(state === "partial", "partial", `the exchange did not finish: ${reason ?? "no reason given"}`);
}

/** What belongs to no one entry or exchange. */
export function recordNotes({ instrument, assertions, stagewire }: StageRecord): Note[] {
  const undeclared = Array.isArray(assertions.undeclared) ? assertions.undeclared.filter(isText) : [];
  const absent = (kind: Note["kind"], list: { side: string; name: string; reason: string }[] = []): Note[] =>
    list.map(({ side, name, reason }) => ({ kind, text: `${side} ${name}: ${reason}` }));
  const downgraded = stagewire && instrument.rederivable_note?.startsWith("declared rederivable");
  return [
    ...noteIf(downgraded, "downgraded", String(instrument.rederivable_note)),
    ...absent("withheld", stagewire?.withheld),
    ...absent("not-recorded", stagewire?.not_recorded),
    ...noteIf(stagewire?.cut_from?.length, "cut", `the record's ${stagewire?.cut_from?.join(", ")}: secret`),
    ...noteIf(undeclared.length, "undeclared", undeclared.join(", ")),
  ];
}

const isText = (value: unknown): value is string => typeof value === "string";
