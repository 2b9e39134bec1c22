// What Redis's commands mean to the recorder: which are recorded, and which values lie under a credential's name.
import type { RedisValue } from "../../../format/index.js";
import { mayNameCredential } from "../../../redact/index.js";
import { textOrBytes } from "./resp.js";

/** A command's name in capitals, and then its arguments. */
export type Words = [name: string, ...args: (string | Buffer)[]];

export function wordsOf([name, ...args]: readonly unknown[]): Words {
  return [String(name).toUpperCase(), ...args.map((arg) => (Buffer.isBuffer(arg) ? textOrBytes(arg) : String(arg)))];
}

const HANDSHAKE =
  /^(AUTH|HELLO|SELECT|READONLY|ASKING|QUIT) |^CLIENT (SETNAME|SETINFO|TRACKING|CACHING|MAINT_NOTIFICATIONS)$|^CLUSTER (SLOTS|INFO)$/i;

/** Whether a command only sets up or closes a connection. Drivers send these by themselves. */
export function isHandshake([name, subcommand]: Words): boolean {
  return HANDSHAKE.test(`${name} ${name === "CLIENT" || name === "CLUSTER" ? subcommand : ""}`);
}

/** After one of these, the server sends what no command asked for. */
export const LISTENING = /^([PS]?(UN)?SUBSCRIBE|MONITOR)$/i;

/** These carry the server's own passwords, in too many forms to cut. */
export const ADMINISTRATION = /^(ACL|CONFIG|MIGRATE|SENTINEL)$/;

/** The credential that a key or a field is named after, as in `user:7:password` and `api_key:alice`. */
function credentialName(key: unknown): string | undefined {
  if (typeof key !== "string" || key.length > 200) return undefined;
  const [last, before] = key.split(":").reverse();
  return [last, key, before].find((name) => name && mayNameCredential(name));
}

/** Stores a value beside its name, which is how the value encoder knows to judge it as a credential. */
function named(key: unknown, value: RedisValue): RedisValue {
  const name = typeof value === "string" || value instanceof Uint8Array ? credentialName(key) : undefined;
  return name === undefined ? value : { name, value: value as string | Uint8Array };
}

/** For the commands that store values: the position of the name of the value at a given position. */
const NAME_POSITIONS: [RegExp, (at: number) => number | false][] = [
  [/^(SET|SETNX|GETSET|APPEND)$/, (at) => at === 2 && 1],
  [/^(P?SETEX|SETRANGE|LSET|JSON\.SET)$/, (at) => at === 3 && 1],
  [/^(SADD|SREM|SISMEMBER|[LR]PUSHX?)$/, (at) => at > 1 && 1],
  [/^MSET(NX)?$/, (at) => at % 2 === 0 && at - 1],
  [/^(HM?SET|HSETNX)$/, (at) => at > 1 && at % 2 === 1 && at - 1],
  [/^(MSETEX|HSETEX|XADD|EVAL(SHA)?|FCALL)$/, (at) => at > 3 && at - 1],
];

export function storedCommand(words: Words): RedisValue[] {
  const positionOf = NAME_POSITIONS.find(([names]) => names.test(words[0]))?.[1];
  return positionOf ? words.map((word, at) => named(words[positionOf(at) || -1], word)) : words;
}

/** The reply has one value for each of the command's last arguments. */
const BY_ARGUMENT = /^(H?MGET|HGET(EX|DEL)?)$/;
const LISTS_NAMES = /^(KEYS|SCAN|HKEYS|TYPE)$/;

/** `queued` has the commands whose replies an `EXEC` returns. */
export function storedReply(words: Words, reply: RedisValue, queued: readonly (Words | undefined)[] = []): RedisValue {
  const [name, key] = words;
  if (LISTS_NAMES.test(name)) return reply;
  if (name === "EXEC" && Array.isArray(reply)) return reply.map((inner, at) => storedReply(queued[at] ?? [""], inner));
  if (!BY_ARGUMENT.test(name)) return namedThroughout(/^(GET|SET|SM|SP|SR|L|RP|JSON)/.test(name) && key, reply);
  return Array.isArray(reply)
    ? reply.map((value, at) => named(words.at(at - reply.length), value))
    : named(words.at(-1), reply);
}

/** Any list may hold fields and values in turn, as those of `HGETALL`, `XRANGE` and scripts do. */
function namedThroughout(key: unknown, reply: RedisValue): RedisValue {
  const items = (list: RedisValue[]): RedisValue[] =>
    list.map((item, at) => namedThroughout(at % 2 === 1 && credentialName(list[at - 1]) ? list[at - 1] : key, item));
  if (Array.isArray(reply)) return items(reply);
  if (typeof reply !== "object" || reply === null) return named(key, reply);
  if ("map" in reply && Array.isArray(reply.map)) return { map: items(reply.map) };
  return "set" in reply && Array.isArray(reply.set) ? { set: items(reply.set) } : named(key, reply);
}
