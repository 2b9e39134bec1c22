import type { FinalMessage } from "../../capture/index.js";
import { decodeContent, fieldValue, type Message, parseHead } from "../../format/index.js";
import { readWindows, WINDOW_BYTES } from "../../redact/index.js";

export function contentCoding(message: Pick<Message, "head" | "head_form">): string | undefined {
  return /content-encoding/i.test(message.head) ? fieldValue(parseHead(message), "content-encoding") : undefined;
}

/** The body as the application would read it, if it fits in one window and can be decoded. */
export function readableBody(message: FinalMessage | undefined): Uint8Array | undefined {
  const body = message?.body;
  if (!message || body === undefined || ("spool" in body && body.length > WINDOW_BYTES)) return undefined;
  if (!message.decoded && /^grpc-encoding: (?!identity)/im.test(message.head)) return undefined;
  try {
    const [bytes = new Uint8Array()] = "bytes" in body ? [body.bytes] : readWindows(body.spool, body.length);
    return message.decoded ? bytes : decodeContent(bytes, contentCoding(message));
  } catch {
    return undefined;
  }
}
