// Notes on one record: each way in which it holds less than what happened.
import type { Cut, Entry, Exchange, StageRecord } from "../../format/index.js";
import { distinct } from "../../util/index.js";
import { entryName } from "./content.js";

/** One way in which a record holds less than what happened. */
export interface Note {
  kind:
    | "downgraded"
    | "cut"
    | "partial"
    | "withheld"
    | "not-recorded"
    | "placeholder"
    | "inexact"
    | "telemetry"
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
  const name = entryName(entry);
  const parts = entry.placeholders === "1" ? "1 part is" : `${entry.placeholders} parts are`;
  return [
    ...cutNotes(entry.cuts, name),
    ...noteIf(entry.partial, "partial", `${name}: ${entry.partial}`),
    ...noteIf(entry.placeholders, "placeholder", `${name} (${parts} not data, such as a client)`),
  ];
}

/** Notes on a message's head and framing. For those on its body, see `entryNotes`. */
export function messageNotes(exchange: Exchange, side: "request" | "response"): Note[] {
  const message = exchange[side];
  if (!message) return [];
  const isTelemetry = exchange.telemetry && message.no_body === "not-recorded";
  const saidAlready =
    isTelemetry || message.no_body === "withheld" || (message.decoded && message.inexact?.includes("stored decoded"));
  return [
    ...cutNotes(message.head_cuts, `${side} head`),
    ...cutNotes(message.trailer_cuts, `${side} trailers`),
    ...cutNotes(message.framing?.cuts, `${side} framing`),
    ...noteIf(message.head_form !== "wire", "inexact", decodedHeadText(side)),
    ...noteIf(message.decoded, "inexact", `the ${side} body was decompressed, to cut a secret from it`),
    ...noteIf(!saidAlready && message.inexact, "inexact", `${side}: ${message.inexact}`),
    ...noteIf(message.unsearched, "unsearched", `${side} body: ${message.unsearched}`),
    ...noteIf(message.no_body === "withheld", "withheld", `${side} body`),
    ...(isTelemetry
      ? noteIf(true, "telemetry", "a tracer's batch may hold other users' data, so only its heads are kept")
      : noteIf(message.no_body === "not-recorded", "not-recorded", `${side} body`)),
  ];
}

export const decodedHeadText = (side: string): string => `the ${side} head is decoded fields, not wire bytes`;

export function stateNotes({ state, reason }: Exchange): Note[] {
  return noteIf(state === "partial", "partial", `the exchange did not finish: ${reason ?? "no reason given"}`);
}

/** Every note on a record, its entries and its exchanges. */
export function notesOf(record: StageRecord): Note[] {
  const ofExchanges = (record.stagewire?.exchanges ?? []).flatMap((exchange) => [
    ...stateNotes(exchange),
    ...messageNotes(exchange, "request"),
    ...messageNotes(exchange, "response"),
  ]);
  return distinct([
    ...recordNotes(record),
    ...[...record.inputs, ...record.outputs].flatMap(entryNotes),
    // The record lists its withheld bodies itself, with the reason.
    ...ofExchanges.filter(({ kind }) => kind !== "withheld"),
  ]);
}

function recordNotes({ instrument, assertions, stagewire }: StageRecord): Note[] {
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
