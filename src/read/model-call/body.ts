import { createParser } from "eventsource-parser";
import { isPlainObject } from "../../format/index.js";
import { awsEvents } from "./aws-events.js";
import { parseJson } from "./json.js";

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
