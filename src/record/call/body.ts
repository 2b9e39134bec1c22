import type { FinalMessage } from "../../capture/index.js";
import { decodeContent, fieldValue, type Message, parseHead } from "../../format/index.js";

export function contentCoding(message: Pick<Message, "head" | "head_form">): string | undefined {
  return /content-encoding/i.test(message.head) ? fieldValue(parseHead(message), "content-encoding") : undefined;
}

/** The body as the application would read it, if it is in memory and can be decoded. */
export function readableBody(message: FinalMessage | undefined): Uint8Array | undefined {
  if (message?.body === undefined || !("bytes" in message.body)) return undefined;
  try {
    return message.decoded ? message.body.bytes : decodeContent(message.body.bytes, contentCoding(message));
  } catch {
    return undefined;
  }
}
