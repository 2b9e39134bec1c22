// Bedrock's binary stream, `application/vnd.amazon.eventstream`.

import { fromBase64 } from "../../util/index.js";
import { at, parseJson, string } from "./json.js";

// An event is: its length, its headers' length, a checksum; the headers; the payload; a checksum.
const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
const decoder = new TextDecoder();

/** The payloads of the events that came whole. An exception becomes `{ error }`. */
export function awsEvents(body: Uint8Array): unknown[] {
  const view = new DataView(body.buffer, body.byteOffset, body.length);
  const events: unknown[] = [];
  for (let start = 0; start + PRELUDE_BYTES <= body.length; ) {
    const end = start + view.getUint32(start);
    const payloadStart = start + PRELUDE_BYTES + view.getUint32(start + 4);
    if (end > body.length || payloadStart + CHECKSUM_BYTES > end) break;
    const headers = decoder.decode(body.subarray(start + PRELUDE_BYTES, payloadStart));
    const payload = parseJson(decoder.decode(body.subarray(payloadStart, end - CHECKSUM_BYTES)));
    events.push(headers.includes(":exception-type") ? { error: payload } : unwrapped(payload));
    start = end;
  }
  return events;
}

/** InvokeModel wraps each of the model's own events in base64. */
function unwrapped(payload: unknown): unknown {
  const base64 = string(at(payload, "bytes"));
  if (base64 === undefined) return payload;
  try {
    return parseJson(decoder.decode(fromBase64(base64)));
  } catch {
    return undefined;
  }
}
