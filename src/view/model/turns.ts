// A record's model calls, and a run's as one conversation, in which each turn shows only the messages that are new.

import { unlessOutage } from "../../files/index.js";
import type { Exchange, Message } from "../../format/index.js";
import {
  inStartingOrder,
  type ParsedCall,
  readCall,
  replyMessageParts,
  requestMessageParts,
  type StoredRecord,
  type StoredRun,
} from "../../read/index.js";
import { cachedPerObject, messageOf } from "../../util/index.js";
import { type RecordInRun, readBody } from "./content.js";
import { addRecordedResults, isSameJson, pairResults, type TurnPart } from "./tool-results.js";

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
  run: StoredRun;
  sent: TurnPart[];
  reply: TurnPart[];
  /** The part of `sent` that is new. */
  fresh: TurnPart[];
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
  const turns = calls.map((shown) => {
    const parts = requestMessageParts(shown.call, shown.request);
    const sent = pairResults(parts, shown.altered.has(shown.exchange.request));
    const reply = replyMessageParts(shown.call);
    return { ...shown, run, sent, reply, fresh: history.add(sent, reply) };
  });
  await addRecordedResults(run, turns);
  return turns;
});

/** Finds new messages by counting them. Comparing prefixes would fail, since agents trim and rewrite their history. */
class History {
  /** For each message, as many of its appearances as the most that a single call has had. */
  readonly #seen = new Map<string, TurnPart[]>();

  /** Notes the call's messages, and returns those of its request that are new. Earlier tool calls get their results. */
  add(sent: TurnPart[], reply: TurnPart[]): TurnPart[] {
    const counts = new Map<string, number>();
    const isNew = (part: TurnPart): boolean => {
      const key = JSON.stringify([part.role, part.kind, part.tool]) + part.text;
      const count = counts.get(key) ?? 0;
      counts.set(key, count + 1);
      const seen = this.#seen.get(key) ?? [];
      const earlier = seen[count];
      if (earlier === undefined) {
        this.#seen.set(key, seen);
        seen.push(part);
        return true;
      }
      earlier.result ??= part.result;
      // The same call with another result is news, as when an agent that trims its history polls.
      return part.result !== undefined && !isSameJson(earlier.result?.value, part.result.value);
    };
    const fresh = sent.filter(isNew);
    reply.forEach(isNew);
    return fresh;
  }
}
