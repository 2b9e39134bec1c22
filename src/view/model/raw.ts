// What `stagewire show RUN STAGE --raw` writes: the socket's bytes, streamed so that memory stays constant.

import { piecesOf, ReadError } from "../../files/index.js";
import { type Message, reframe } from "../../format/index.js";
import { bodyEntry, checkKept, readKept, type StoredRecord } from "../../read/index.js";
import { toLatin1 } from "../../util/index.js";
import { decodedHeadText, entryNotes, messageNotes, type Note, stateNotes } from "./notes.js";
import { type OpenedRun, ShowError } from "./open.js";

export const SIDES = ["request", "response"] as const;
type MessageSide = (typeof SIDES)[number];

export interface RawChoice {
  /** The exchange's number, counted from 1. */
  exchange?: number;
  side?: MessageSide;
}

export interface RawBytes {
  /** Signs of damage or alteration. If there is one, the caller must write no bytes. */
  problems: string[];
  /** Each way in which the bytes differ from all that the socket carried. */
  notes: (Note & { exchange: number })[];
  /** Whether the bytes are exactly what the socket carried, allowing for declared cuts, an early end and HTTP/2's decoded heads. */
  exact: boolean;
  bytes(): AsyncIterable<Uint8Array>;
}

interface Part {
  message: Message;
  bodyFile?: string;
  framing?: Uint8Array;
}

/** Checks every digest first, so that nothing is written of a stage that was altered. */
export async function rawBytes(run: OpenedRun, stored: StoredRecord, choice: RawChoice): Promise<RawBytes> {
  const problems = [...run.problems];
  const notes: RawBytes["notes"] = [];
  const parts: Part[] = [];
  for (const { number, message, found } of chosenMessages(stored, choice)) {
    const entry = bodyEntry(stored.record, message);
    notes.push(...[...found, ...(entry ? entryNotes(entry) : [])].map((note) => ({ ...note, exchange: number })));
    try {
      parts.push(await checkedPart(run, stored, message));
    } catch (error) {
      if (!(error instanceof ReadError)) throw error;
      if (error.code !== "left-out") problems.push(error.message);
      else if (problems.length === 0)
        throw new ShowError("no-exchange", "The pack leaves out the bodies on purpose. See the heads without --raw.");
    }
  }
  return {
    problems,
    notes,
    exact: notes.every(
      ({ kind, text }) => kind === "cut" || kind === "partial" || SIDES.map(decodedHeadText).includes(text),
    ),
    async *bytes() {
      for (const { message, bodyFile, framing } of parts) {
        const body = bodyFile === undefined ? [] : piecesOf(run.reader, bodyFile);
        yield toLatin1(message.head);
        yield* framing ? reframe(body, framing) : body;
        yield toLatin1(message.trailers ?? "");
      }
    },
  };
}

function chosenMessages(
  { node, record }: StoredRecord,
  choice: RawChoice,
): { number: number; message: Message; found: Note[] }[] {
  const exchanges = record.stagewire?.exchanges ?? [];
  const stage = JSON.stringify(node);
  if (exchanges.length === 0) throw new ShowError("no-exchange", `The record of ${stage} holds no HTTP exchange.`);
  if ((choice.exchange ?? 0) > exchanges.length) {
    throw new ShowError("no-exchange", `The last exchange of ${stage} is number ${exchanges.length}.`);
  }
  const chosen = exchanges.flatMap((exchange, i) =>
    SIDES.flatMap((side) => {
      const message = exchange[side];
      if (!message || (choice.exchange ?? i + 1) !== i + 1 || (choice.side ?? side) !== side) return [];
      const isLast = side === "response" || !exchange.response;
      return {
        number: i + 1,
        message,
        found: [...(isLast ? stateNotes(exchange) : []), ...messageNotes(exchange, side)],
      };
    }),
  );
  if (chosen.length === 0) throw new ShowError("no-exchange", `No response came. See the stage without --raw.`);
  return chosen;
}

async function checkedPart({ reader }: OpenedRun, { record }: StoredRecord, message: Message): Promise<Part> {
  const entry = bodyEntry(record, message);
  if (entry?.file !== undefined) await checkKept(reader, { file: entry.file, digest: entry.digest });
  else if (message.no_body === undefined) throw new ReadError("missing", "the record names a body that it lacks");
  // Framing without the bytes that it framed would only mislead.
  const fits = !message.decoded && (entry !== undefined || message.no_body === "empty");
  const kept = fits ? message.framing : undefined;
  const framing = kept && (await readKept(reader, kept));
  return { message, bodyFile: entry?.file, framing };
}
