// A recorded response, made fit for a real client: the stars that stand for a cut would break its parser or checksum.
import { crc32 } from "node:zlib";
import { type Field, fieldValue, type Message, parseHead } from "../../format/index.js";
import { readKept, type StoredRun, unwrappedAwsEvent } from "../../read/index.js";
import { markCuts, unmarked } from "./pattern.js";

export interface RecordedResponse {
  status: number;
  /** Without hop-by-hop headers. */
  fields: Field[];
  trailers: Field[];
  body: Uint8Array;
  /** Present if the exact bytes that came over the socket can be rebuilt. */
  wire?: { head: string; framing?: Uint8Array };
}

export const HOP_BY_HOP = /^(:|(connection|keep-alive|proxy-connection|transfer-encoding|upgrade|te|http2-settings)$)/i;
const CODING_HEADERS = /^content-(encoding|length)$/i;
/** A line of a head from `markCuts` whose whole value was cut. */
const CUT_LINE = /^(?:[^:\r\n]+:[ \t]*)?\0+\r?\n/gm;
const CHECKSUM_LINE = /^(content-md5|(content-|repr-)?digest|x-amz-(checksum-[\w-]+|crc32)|x-goog-hash):.*\r?\n/gim;

/** `isChanged` says that the body is not the one that the server sent. */
export async function readResponse(
  run: StoredRun,
  status: number,
  message: Message,
  stored: Uint8Array,
  isChanged: boolean,
): Promise<RecordedResponse> {
  const { head_form, decoded, inexact } = message;
  const usable = (lines: Pick<Message, "head" | "head_cuts">): string => {
    const uncut = unmarked(markCuts(lines).replace(CUT_LINE, ""));
    return isChanged ? uncut.replace(CHECKSUM_LINE, "") : uncut;
  };
  const head = usable(message);
  const { fields } = parseHead({ head, head_form });
  const isRebuilt = isChanged && /amazon\.eventstream/i.test(fieldValue({ fields }, "content-type") ?? "");
  const hasOtherLength = decoded !== undefined || isRebuilt;
  const framing = message.framing && Buffer.from(await readKept(run.reader, message.framing)).toString("latin1");
  const trailers = usable({ head: message.trailers ?? "", head_cuts: message.trailer_cuts });
  return {
    status,
    fields: fields.filter(([name]) => !HOP_BY_HOP.test(name) && !(hasOtherLength && CODING_HEADERS.test(name))),
    trailers: parseHead({ head: trailers, head_form: "decoded-fields" }).fields,
    body: isRebuilt ? rebuiltAwsEvents(Buffer.from(stored)) : stored,
    wire:
      head_form === "wire" && !hasOtherLength && inexact === undefined
        ? {
            head,
            framing:
              framing === undefined
                ? undefined
                : Buffer.from(usable({ head: framing, head_cuts: message.framing?.cuts }), "latin1"),
          }
        : undefined,
  };
}

// An event of AWS's stream is: its length, its headers' length, a checksum; the headers; the payload; a checksum.
const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;

function rebuiltAwsEvents(stream: Buffer): Buffer {
  const events: Buffer[] = [];
  let start = 0;
  while (start + PRELUDE_BYTES <= stream.length) {
    const end = start + stream.readUInt32BE(start);
    const payloadStart = start + PRELUDE_BYTES + stream.readUInt32BE(start + 4);
    if (end > stream.length || payloadStart + CHECKSUM_BYTES > end) break;
    const payload = withValidBase64(stream.subarray(payloadStart, end - CHECKSUM_BYTES));
    const event = Buffer.concat([stream.subarray(start, payloadStart), payload, Buffer.alloc(CHECKSUM_BYTES)]);
    event.writeUInt32BE(event.length);
    for (const at of [PRELUDE_BYTES - CHECKSUM_BYTES, event.length - CHECKSUM_BYTES])
      event.writeUInt32BE(crc32(event.subarray(0, at)), at);
    events.push(event);
    start = end;
  }
  return Buffer.concat([...events, stream.subarray(start)]);
}

/** Moves the stars of a model's own event from its base64 into the text that the base64 spells. */
function withValidBase64(payload: Buffer): Buffer {
  const text = payload.toString("latin1").replace(/(?<="bytes": ?")[^"]*\*[^"]*/, (bytes) => {
    return Buffer.from(JSON.stringify(unwrappedAwsEvent({ bytes }) ?? {})).toString("base64");
  });
  return Buffer.from(text, "latin1");
}
