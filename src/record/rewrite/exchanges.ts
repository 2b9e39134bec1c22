// The HTTP exchanges of a record that is written again.
import { type Cut, digestBytes, type Exchange, type Kept, type Message, messagesOf } from "../../format/index.js";
import { cutsAt, latin1, mask, type Secrets } from "../../redact/index.js";
import { unlessEmpty } from "../../util/index.js";
import { WITHOUT_BODY, withoutWithheld, withoutWithheldUrl } from "../call/withheld-messages.js";
import type { HashedContent } from "../chain/run-files.js";
import type { WithheldData } from "../run/withheld.js";
import type { WrittenContents } from "./contents.js";
import type { EntryRevision } from "./entries.js";

function bodyOf({ body }: Message, revisions: readonly EntryRevision[]): EntryRevision | undefined {
  return revisions.find(({ entry }) => entry.name === body && (entry.role === "request" || entry.role === "response"));
}

/** Withholds both bodies if either message holds withheld data, or if the stage now has a `reason` to. */
export function withholdExchange(
  exchange: Exchange,
  revisions: readonly EntryRevision[],
  withheldData: WithheldData,
  reason: string | undefined,
): void {
  const messages = messagesOf(exchange);
  const holds = (message: Message): boolean =>
    Boolean(bodyOf(message, revisions)?.withheld) || withheldData.find(Buffer.from(message.head, "latin1")).length > 0;
  const why = reason ?? (messages.some(holds) ? withheldData.reason.replace(/^it/, "the exchange") : undefined);
  if (why === undefined) return;
  exchange.url = withoutWithheldUrl(exchange.url, withheldData);
  for (const message of messages) {
    const cleaned = withoutWithheld(message, withheldData);
    if (cleaned.head !== message.head) Object.assign(message, cleaned);
    const body = bodyOf(message, revisions);
    if (body === undefined) continue;
    body.withheld = why;
    Object.assign(message, WITHOUT_BODY, { body: undefined, framing: undefined });
  }
}

/** Returns the new bytes of each framing that had a secret in its trailers. */
export function recutExchange(
  exchange: Exchange,
  revisions: readonly EntryRevision[],
  contents: WrittenContents,
): [Kept, HashedContent][] {
  const { secrets } = contents;
  for (const member of ["url", "peer", "via", "reason"] as const) {
    const text = exchange[member];
    if (text) exchange[member] = secrets.cutKnown(text);
  }
  return messagesOf(exchange).flatMap((message): [Kept, HashedContent][] => {
    [message.head, message.head_cuts] = recutLines(message.head, message.head_cuts, secrets);
    if (message.trailers)
      [message.trailers, message.trailer_cuts] = recutLines(message.trailers, message.trailer_cuts, secrets);
    const body = bodyOf(message, revisions)?.content;
    if (body) message.body_exact = "false";
    if (body?.isDecoded) {
      message.inexact ??= "its body is stored decoded, since a secret had to be cut from it";
      Object.assign(message, { decoded: "true", framing: undefined });
    }
    const { framing } = message;
    const before = framing ? latin1(contents.read(framing)) : "";
    // Sizes alone hold no secret, even if a short one happens to match them.
    if (framing === undefined || /^[\da-f\r\n]*$/i.test(before)) return [];
    const [text, cuts] = recutLines(before, framing.cuts, secrets);
    if (text === before) return [];
    framing.cuts = cuts;
    const bytes = Buffer.from(text, "latin1");
    return [[framing, { bytes, digest: digestBytes(bytes) }]];
  });
}

function recutLines(text: string, cuts: Cut[] | undefined, secrets: Secrets): [string, Cut[] | undefined] {
  const bytes = Buffer.from(text, "latin1");
  const spans = secrets.findKnown(bytes);
  const after = latin1(mask(bytes, spans));
  if (after === text) return [text, cuts];
  // A cut's reason quotes the header's or parameter's name, which may itself be the secret.
  const earlier = (cuts ?? []).map((cut) => ({
    ...cut,
    reason: cut.reason.replace(/(?<=:).+/, (name) => secrets.cutKnown(name)),
  }));
  return [after, unlessEmpty([...earlier, ...cutsAt(spans)])];
}
