// The text that a client makes of a response: a stream's pieces joined, or the answer inside a JSON object.

import { createParser } from "eventsource-parser";
import { parseJson } from "../../read/index.js";
import { isPlainObject } from "../../util/index.js";

export interface SentText {
  text: string;
  /** The message of an error that came in the stream. */
  error?: string;
}

/** The names under which an answer is sent, the likeliest first. */
const TEXT_MEMBERS = ["answer", "reply", "text", "content", "delta", "token", "response", "output", "message"];
/** Members that only wrap the answer. A tool's result or a source may have a `text` too, so no others are entered. */
const WRAPPERS = [...TEXT_MEMBERS, "data", "result", "body"];
/** The kinds of event that hold a piece of the answer. Reasoning, a tool's input and progress come in others. */
const TEXT_EVENT =
  /^(text[-_]delta|content_block_delta|response\.output_text\.delta|TEXT_MESSAGE_CONTENT|text|token|delta|chunk|content|message|answer)$/;

/** `undefined` if nothing in `value` is marked as the answer. */
export function answerIn(value: unknown, depth = 0): string | undefined {
  if (!isPlainObject(value) || depth > 4) return undefined;
  const named = TEXT_MEMBERS.map((name) => value[name]).find((member) => typeof member === "string");
  if (named !== undefined) return named as string;
  const blocks = value.parts ?? value.content;
  const texts = Array.isArray(blocks) ? blocks.filter((block) => block?.type === "text") : [];
  if (texts.length > 0) return texts.map(({ text }) => text).join("");
  const inner = [Array.isArray(value.choices) && value.choices[0], ...WRAPPERS.map((name) => value[name])];
  return inner.map((member) => answerIn(member, depth + 1)).find((text) => text !== undefined);
}

/** Joins a streamed body. `undefined` if it is no stream of events, or one whose events are not understood. */
export function joinStream(body: string, headers: Record<string, string> = {}): SentText | undefined {
  const type = headers["content-type"] ?? "";
  if (/event-stream/i.test(type) || (!type && /^(event|data):/.test(body))) return joinEvents(serverSentEvents(body));
  const lines = (): string[] => body.split("\n").filter((line) => line.trim());
  if (/nd-?json|jsonl/i.test(type)) return joinEvents(lines().map(parseJson));
  if (!headers["x-vercel-ai-data-stream"]) return undefined;
  // Up to version 4 of the AI SDK, a line is a code and JSON. 0 is text, and 3 an error.
  const types: Record<string, string> = { "0:": "text", "3:": "error" };
  return joinEvents(
    lines().map((line) => ({ type: types[line.slice(0, 2)] ?? "start", text: parseJson(line.slice(2)) })),
  );
}

function serverSentEvents(body: string): unknown[] {
  const events: unknown[] = [];
  createParser({
    onEvent({ event: type, data }) {
      if (data === "[DONE]") return;
      const json = /^\s*[[{"]/.test(data) ? parseJson(data) : undefined;
      events.push(isPlainObject(json) ? { type, ...json } : { type, text: json ?? data });
    },
  }).feed(body);
  return events;
}

export function joinEvents(events: unknown[]): SentText | undefined {
  let text: string | undefined;
  let error: string | undefined;
  let isNewPart = false;
  for (const event of events) {
    const { type, done, errorText, error: reported } = Object(event);
    // The AI SDK's UI stream may rightly have no text, as when it only calls a tool.
    if (type === "start") text ??= "";
    if (type === "text-start") isNewPart = Boolean(text);
    if (type === "error" || reported) error = errorText ?? answerIn(reported) ?? answerIn(event) ?? String(reported);
    else if (type === undefined || TEXT_EVENT.test(type)) {
      const piece = typeof event === "string" ? event : answerIn(event);
      // A stream may end with an event that repeats the whole answer.
      if (piece === undefined || (piece === text && (done || type === "answer"))) continue;
      text = (text ?? "") + (isNewPart ? "\n\n" : "") + piece;
      isNewPart = false;
    }
  }
  return text === undefined && error === undefined ? undefined : { text: text ?? "", error };
}
