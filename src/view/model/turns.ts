// A record's model calls, and a run's as one conversation, in which each turn shows only the messages that are new.

import { unlessOutage } from "../../files/index.js";
import type { Exchange, Message } from "../../format/index.js";
import {
  inStartingOrder,
  type MessagePart,
  type ParsedCall,
  readCall,
  replyMessageParts,
  requestMessageParts,
  type StoredRecord,
  type StoredRun,
} from "../../read/index.js";
import { messageOf } from "../../util/index.js";
import { cachedPerObject, type RecordInRun, readBody } from "./content.js";

export interface ShownModelCall {
  stored: StoredRecord;
  exchange: Exchange;
  call: ParsedCall;
  /** The parsed body of the request. */
  request: Parameters<typeof requestMessageParts>[1];
  altered: Set<Message>;
  /** Why a body could not be read. */
  unread: string[];
}

export interface Turn extends ShownModelCall {
  sent: MessagePart[];
  reply: MessagePart[];
  /** The part of `sent` that is new. */
  fresh: MessagePart[];
}

/** With `intactOnly`, nothing is read from a body whose bytes were altered. */
export async function modelCallsOf(
  place: RecordInRun,
  { maxBytes, intactOnly }: { maxBytes?: number; intactOnly?: boolean } = {},
): Promise<ShownModelCall[]> {
  const calls: ShownModelCall[] = [];
  for (const exchange of place.stored.record.stagewire?.exchanges ?? []) {
    const altered = new Set<Message>();
    const unread: string[] = [];
    async function bytesOf(message?: Message): Promise<Uint8Array | undefined> {
      if (message === undefined) return undefined;
      if (message.no_body === "empty") return new Uint8Array();
      if (message.no_body) unread.push(`a body was ${message.no_body.replace("-", " ")}`);
      const body = await readBody(place, message, maxBytes).catch((error) => {
        unread.push(messageOf(error));
        return unlessOutage(undefined)(error);
      });
      if (body?.altered) altered.add(message);
      return intactOnly && body?.damage ? undefined : body?.bytes;
    }
    const { call, request } = (await readCall(exchange, bytesOf).catch(unlessOutage(undefined))) ?? {};
    if (call) calls.push({ stored: place.stored, exchange, call, request, altered, unread });
  }
  return calls;
}

export const turnsOf = cachedPerObject(async (run: StoredRun): Promise<Turn[]> => {
  const calls: ShownModelCall[] = [];
  for (const stored of inStartingOrder(run.records)) calls.push(...(await modelCallsOf({ run, stored })));
  const history = new History();
  return calls.map((shown) => {
    const [sent, reply] = [requestMessageParts(shown.call, shown.request), replyMessageParts(shown.call)];
    return { ...shown, sent, reply, fresh: history.add(sent, reply) };
  });
});

/** Finds new messages by counting them. Comparing prefixes would fail, since agents trim and rewrite their history. */
class History {
  /** For each message, the most times that it has appeared in a single call. */
  readonly #most = new Map<string, number>();

  /** Notes the call's messages, and returns those of its request that are new. */
  add(sent: MessagePart[], reply: MessagePart[]): MessagePart[] {
    const counts = new Map<string, number>();
    const isNew = ({ role, kind, tool, text }: MessagePart): boolean => {
      const key = JSON.stringify([role, kind, tool]) + text;
      const count = (counts.get(key) ?? 0) + 1;
      counts.set(key, count);
      if (count <= (this.#most.get(key) ?? 0)) return false;
      this.#most.set(key, count);
      return true;
    };
    const fresh = sent.filter(isNew);
    reply.forEach(isNew);
    return fresh;
  }
}
