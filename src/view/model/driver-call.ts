// A query, a Redis command or an MCP call on one line: what was asked, and what came back.
import { type Entry, isDriverStage, outcomeOf, replyText, requestText } from "../../format/index.js";
import { truncated } from "../../util/index.js";
import { type RecordInRun, readShown } from "./content.js";

export interface DriverCallSummary {
  /** Each is absent if it was withheld, is large, or is not as the record says. */
  request?: string;
  reply?: string;
}

const MAX_READ_BYTES = 2 * 2 ** 20;
const MAX_CHARACTERS = 1000;

export async function summarizeDriverCall(place: RecordInRun): Promise<DriverCallSummary | undefined> {
  const { record } = place.stored;
  const { name } = record.stage;
  if (!isDriverStage(name)) return undefined;
  async function read(entry: Entry | undefined): Promise<unknown> {
    if (entry === undefined || Number(entry.bytes) > MAX_READ_BYTES) return undefined;
    // Opening the stage says why a value cannot be read.
    const shown = await readShown(place, entry).catch(() => undefined);
    return shown?.altered ? undefined : shown?.value;
  }
  const first = await read(record.inputs.find(({ position }) => position === "0"));
  const isOk = outcomeOf(record).class === "ok";
  const result = isOk ? await read(record.outputs.find(({ role }) => role === "result")) : undefined;
  const start = (text: string | undefined): string | undefined => text && truncated(text, MAX_CHARACTERS);
  return {
    request: start(requestText(name, record.instrument.id, [first])),
    reply: result === undefined ? undefined : start(replyText(name, result)),
  };
}
