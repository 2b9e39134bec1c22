// From captured exchanges to what a record holds of them.

import type { FinalExchange, FinalMessage } from "../../capture/index.js";
import { digestBytes, type Exchange, type Message, type Recipe, type Trust } from "../../format/index.js";
import { asBuffer, textsOfBody } from "../../redact/index.js";
import { unlessEmpty } from "../../util/index.js";
import type { RunDigests } from "../chain/digests.js";
import type { RunFiles } from "../chain/run-files.js";
import type { WithheldData } from "../run/withheld.js";
import { contentCoding, readableBody } from "./body.js";
import type { DraftEntry } from "./part.js";
import type { CallEntries } from "./parts.js";
import { WITHOUT_BODY, withoutWithheld, withoutWithheldUrl } from "./withheld-messages.js";

export interface WireTerms {
  files: RunFiles;
  parts: CallEntries;
  trust: { request: Trust; response: Trust };
  /** Why all bodies are withheld, if they are. */
  withheld: string | undefined;
  /** Absent where the stage says that its bodies are kept whatever they hold. */
  withheldData: WithheldData | undefined;
}

/** Adds each body to the call's parts, and stores the framing. */
export function recordExchange(final: FinalExchange, number: number, terms: WireTerms): Exchange {
  const { request, response } = final;
  const withheldData = terms.withheldData?.isEmpty ? undefined : terms.withheldData;
  const holdsWithheld = withheldData && [request, response].some((message) => containsWithheld(message, withheldData));
  const withheld = terms.withheld ?? (holdsWithheld ? withheldData.reason.replace(/^it/, "the exchange") : undefined);

  function recordMessage({ body, framing, ...rest }: FinalMessage, role: "request" | "response"): Message {
    const message: Message = withheldData ? withoutWithheld(rest, withheldData) : rest;
    if (body === undefined && message.no_body !== "withheld")
      return withFraming(message, withheld ? undefined : framing);
    const side = role === "request" ? "input" : "output";
    const part = terms.parts.add(side, role, `http-${number}.${role}`, { trust: terms.trust[role] });
    fillFromBody(part, { ...rest, body }, "R7", terms.files.bodyDigests);
    if (body && !withheld) return withFraming({ ...message, body: part.name }, framing);
    part.withheld = withheld ?? "the stage withholds its bodies";
    return { ...message, ...WITHOUT_BODY };
  }

  function withFraming(message: Message, framing: FinalMessage["framing"]): Message {
    if (framing === undefined) return message;
    const kept = terms.files.keep({ bytes: framing.bytes, digest: digestBytes(framing.bytes) }, "R7");
    return { ...message, framing: { ...kept, cuts: unlessEmpty(framing.cuts) } };
  }

  return {
    ...final,
    url: withheldData ? withoutWithheldUrl(final.url, withheldData) : final.url,
    request: recordMessage(request, "request"),
    response: response && recordMessage(response, "response"),
  };
}

export function fillFromBody(part: DraftEntry, message: FinalMessage, recipe: Recipe, digests?: RunDigests): void {
  const { body } = message;
  if (body === undefined) return;
  const coding = message.decoded ? undefined : contentCoding(message);
  const digest = "bytes" in body ? (digests?.of(body.bytes) ?? digestBytes(body.bytes)) : body.digest;
  part.stored = { ...body, digest, coding, recipe, mediaType: body.mediaType.toWellFormed() };
  part.partial = body.partial;
}

export function containsWithheld(message: FinalMessage | undefined, withheldData: WithheldData): boolean {
  if (message === undefined) return false;
  if (withheldData.find(Buffer.from(message.head, "latin1")).length > 0) return true;
  if (message.body === undefined) return false;
  const bytes = readableBody(message);
  // What cannot be searched may hold it.
  if (bytes === undefined || withheldData.covers({ bytes, digest: digestBytes(bytes) })) return true;
  const [, ...streamed] = textsOfBody(asBuffer(bytes), message.body.mediaType);
  return streamed.some((text) => withheldData.find(text).length > 0);
}

export function discardExchange({ request, response }: FinalExchange): void {
  for (const body of [request.body, response?.body]) if (body && "spool" in body) body.spool.discard();
}
