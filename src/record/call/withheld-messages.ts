// HTTP messages without the withheld data that they carried.
import type { Message } from "../../format/index.js";
import { cutsAt, mask, spanOf } from "../../redact/index.js";
import type { WithheldData } from "../run/withheld.js";

/** What a message says in place of a body that is withheld. */
export const WITHOUT_BODY = {
  no_body: "withheld",
  body_exact: "false",
  decoded: undefined,
  inexact: "its body is withheld",
} as const;

/** A request's target, and the value of each header that does not frame the message. */
const FREE_TEXT =
  /(?<=^[A-Z]+ )\S+(?= HTTP)|(?<=^(?!(?::(?:method|status|scheme|authority)|host|content-(?:length|type|encoding)|transfer-encoding):):?[\w-]+: )[^\r\n]+/gim;

export function withoutWithheldUrl(url: string, withheldData: WithheldData): string {
  if (!withheldData.isPastLimit) return withheldData.cutText(url);
  return url.replace(/(?<=^\w+:\/\/[^/]*\/).+/, (path) => withheldData.cutText(path));
}

export function withoutWithheld(message: Message, withheldData: WithheldData): Message {
  const head = Buffer.from(message.head, "latin1");
  const spans = withheldData.isPastLimit
    ? Array.from(message.head.matchAll(FREE_TEXT), spanOf)
    : withheldData.find(head);
  if (spans.length === 0) return message;
  const head_cuts = [...(message.head_cuts ?? []), ...cutsAt(spans, "withheld")];
  return { ...message, head: Buffer.from(mask(head, spans)).toString("latin1"), head_cuts };
}
