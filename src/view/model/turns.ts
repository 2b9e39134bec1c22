// A run's model calls as one conversation, in which each turn shows only the messages that are new in it.

import type { Exchange, Message } from "../../format/index.js";
import {
  inStartingOrder,
  type ReadCall,
  readCall,
  type Said,
  type StoredRecord,
  type StoredRun,
  saidInReply,
  saidInRequest,
} from "../../read/index.js";
import { messageOf } from "../../util/index.js";
import { cachedPerObject, type RecordInRun, readBody } from "./content.js";

export interface ShownModelCall {
  stored: StoredRecord;
  exchange: Exchange;
  call: ReadCall;
  sent: Said[];
  reply: Said[];
  altered: Set<Message>;
  /** Why a body could not be read. */
  unread: string[];
}

export interface Turn extends ShownModelCall {
  /** The part of `sent` that is new. */
  fresh: Said[];
}

export async function modelCallsOf(place: RecordInRun): Promise<ShownModelCall[]> {
  const calls: ShownModelCall[] = [];
  for (const exchange of place.stored.record.stagewire?.exchanges ?? []) {
    const altered = new Set<Message>();
    const unread: string[] = [];
    async function bytesOf(message?: Message): Promise<Uint8Array | undefined> {
      if (message === undefined) return undefined;
      if (message.no_body && message.no_body !== "empty")
        unread.push(`a body was ${message.no_body.replace("-", " ")}`);
      const body = await readBody(place, message).catch((error) => void unread.push(messageOf(error)));
      if (body?.altered) altered.add(message);
      return body?.bytes;
    }
    const { call, request } = (await readCall(exchange, bytesOf).catch(() => undefined)) ?? {};
    if (call === undefined) continue;
    const [sent, reply] = [saidInRequest(call, request), saidInReply(call)];
    calls.push({ stored: place.stored, exchange, call, sent, reply, altered, unread });
  }
  return calls;
}

export const turnsOf = cachedPerObject(async (run: StoredRun): Promise<Turn[]> => {
  const calls: ShownModelCall[] = [];
  for (const stored of inStartingOrder(run.records)) calls.push(...(await modelCallsOf({ run, stored })));
  const history = new History();
  return calls.map((call) => ({ ...call, fresh: history.add(call) }));
});

/** Finds new messages by counting them. Comparing prefixes would fail, since agents trim and rewrite their history. */
class History {
  /** For each message, the most times that it has appeared in a single call. */
  readonly #most = new Map<string, number>();

  /** Notes the call's messages, and returns those of its request that are new. */
  add({ sent, reply }: ShownModelCall): Said[] {
    const counts = new Map<string, number>();
    const isNew = ({ role, kind, tool, text }: Said): boolean => {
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
