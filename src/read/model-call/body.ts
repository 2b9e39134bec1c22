import { createParser } from "eventsource-parser";
import { fromBase64, isPlainObject } from "../../util/index.js";
import { at, parseJson, string } from "./json.js";

// Lenient, since a partial body may end inside a character.
const decoder = new TextDecoder();

/** A JSON object, or the fields of a form. */
export async function parseRequest(
  body: Uint8Array | undefined,
  mediaType = "",
): Promise<Record<string, unknown> | undefined> {
  if (body && /^multipart\/form-data/i.test(mediaType)) {
    const form = new Response(body as Uint8Array<ArrayBuffer>, { headers: { "content-type": mediaType } }).formData();
    return form.then(Object.fromEntries, () => undefined);
  }
  const json = body && parseJson(decoder.decode(body));
  return isPlainObject(json) ? json : undefined;
}

/** A response's JSON documents. `streamed` is absent where it holds none. */
export function parseReply(body: Uint8Array | undefined): { parts: unknown[]; streamed?: boolean } {
  const text = decoder.decode(body);
  const json = parseJson(text);
  // Without `alt=sse`, Gemini streams one JSON array.
  if (Array.isArray(json)) return { parts: json, streamed: true };
  if (json !== undefined) return { parts: [json], streamed: false };
  // An AWS event stream starts with a zero byte, the top of a 32-bit length. No text does.
  const parts = body?.[0] === 0 ? awsEvents(body) : text.startsWith("{") ? jsonLines(text) : serverSentEvents(text);
  return parts.length > 0 ? { parts, streamed: true } : { parts };
}

function jsonLines(text: string): unknown[] {
  return text.split("\n").map(parseJson).filter(isPlainObject);
}

function serverSentEvents(text: string): unknown[] {
  const parts: unknown[] = [];
  createParser({ onEvent: ({ data }) => parts.push(parseJson(data)) }).feed(`${text}\n\n`);
  return parts;
}

// An event of Bedrock's binary stream, `application/vnd.amazon.eventstream`, is:
// its length, its headers' length, a checksum; the headers; the payload; a checksum.
const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;

/** The payloads of the events that came whole. An exception becomes `{ error }`. */
function awsEvents(body: Uint8Array): unknown[] {
  const view = new DataView(body.buffer, body.byteOffset, body.length);
  const events: unknown[] = [];
  for (let start = 0; start + PRELUDE_BYTES <= body.length; ) {
    const end = start + view.getUint32(start);
    const payloadStart = start + PRELUDE_BYTES + view.getUint32(start + 4);
    if (end > body.length || payloadStart + CHECKSUM_BYTES > end) break;
    const headers = decoder.decode(body.subarray(start + PRELUDE_BYTES, payloadStart));
    const payload = parseJson(decoder.decode(body.subarray(payloadStart, end - CHECKSUM_BYTES)));
    events.push(headers.includes(":exception-type") ? { error: payload } : unwrappedAwsEvent(payload));
    start = end;
  }
  return events;
}

const STARS_IN_BASE64 = btoa("***");

/** InvokeModel wraps each of the model's own events in base64. */
export function unwrappedAwsEvent(payload: unknown): unknown {
  const base64 = string(at(payload, "bytes"));
  if (base64 === undefined) return payload;
  try {
    return parseCutJson(decoder.decode(fromBase64(base64.replace(/\*{2,4}=*/g, STARS_IN_BASE64))));
  } catch {
    return undefined;
  }
}

/** What a cut may have taken after a secret. */
const LOST_ENDINGS = ["", '"', '"}', '",', '"]', "\\"];

/** A cut in base64 takes whole groups, and so up to two bytes of JSON's own syntax on each side of the secret. */
function parseCutJson(text: string): unknown {
  const whole = parseJson(text);
  if (whole !== undefined || !text.includes("***")) return whole;
  const opened = text.replace(/([{,]"\w+"):?(?=\*{3})/g, '$1:"').replace(/\\(?:u[\da-f]{0,3})?(?=\*{3})|(\\.)/gi, "$1");
  const end = opened.lastIndexOf("***") + 3;
  return LOST_ENDINGS.map((lost) => parseJson(opened.slice(0, end) + lost + opened.slice(end))).find(isPlainObject);
}
