// What a driver's call asks, in one form for recorded and live calls, and how two of them differ.
import { createHash } from "node:crypto";
import { decode } from "@msgpack/msgpack";
import { type Change, compareValues, type StageFilter } from "../../diff/index.js";
import { type DriverStage, requestText } from "../../format/index.js";
import { cutText, surelyNamesCredential } from "../../redact/index.js";
import { isPlainObject, truncated } from "../../util/index.js";
import { maskLike, matchesPattern } from "../network/pattern.js";

/** A call as its stage is stored. `id` is the instrument's, which for MCP is the tool or the method. */
export interface StoredRequest {
  stage: DriverStage;
  id: string;
  args: readonly unknown[];
}

export interface Question extends StoredRequest {
  /** The statement, the command's name or the tool. */
  head: string;
  /** All that is compared, with JSON and MessagePack opened, so that a change is shown at its own field. */
  fields: Record<string, unknown>;
}

const STARS = /(\*{3,})/;
const MAX_LINE = 120;

export function questionOf(request: StoredRequest): Question {
  const [first, second = []] = request.args;
  if (request.stage === "stagewire.sql") {
    const statement = String(first);
    const parameters = (second as object[]).map((parameter, i) => [`$${i + 1}`, opened(Object(parameter).value)]);
    return { ...request, head: statement, fields: { statement, parameters: Object.fromEntries(parameters) } };
  }
  if (request.stage === "stagewire.mcp") {
    const { _meta, ...params } = Object(first);
    return { ...request, head: request.id, fields: { call: request.id, params } };
  }
  const command = (first as unknown[]).map((word) => (isPlainObject(word) ? word.value : word));
  if (/^EVAL(_RO)?$/.test(String(command[0])))
    command.splice(0, 2, String(command[0]).replace("EVAL", "EVALSHA"), shaOf(command[1]));
  const head = String(command[0]);
  const words = command.map((word) => (head === "EVALSHA" ? withoutJobTime(opened(word)) : opened(word)));
  return { ...request, head, fields: { command: words } };
}

/**
 * BullMQ adds a job with the list [prefix of its keys, id, name, the present time, …]. Compared, that time would have
 * every such run replayed twice. A time that the application chose is among the job's options too.
 */
function withoutJobTime(word: unknown): unknown {
  if (!Array.isArray(word) || word.length < 7) return word;
  const [prefix, , name, time] = word;
  const isJob = typeof prefix === "string" && /.:.+:$/.test(prefix) && typeof name === "string";
  return isJob && typeof time === "number" && time > 1e12 ? word.with(3, "(now)") : word;
}

export function shaOf(script: unknown): string {
  return createHash("sha1")
    .update(script as string)
    .digest("hex");
}

function opened(value: unknown): unknown {
  if (value instanceof Uint8Array) return unpacked(value) ?? new Uint8Array(value);
  // A number of 16 digits or more may not survive parsing.
  if (typeof value !== "string" || !/^[[{]/.test(value) || /[:,[]\s*-?[\d.]{16}/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

/** The list or map in `bytes`, if they are MessagePack. BullMQ sends a job's name and options in that. */
function unpacked(bytes: Uint8Array): object | undefined {
  try {
    const value = decode(new Uint8Array(bytes), { useBigInt64: true, maxArrayLength: bytes.length });
    return Array.isArray(value) || isPlainObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** `live`, with stars wherever `recorded` had a secret cut. */
function cutAlike(recorded: unknown, live: unknown): unknown {
  if (typeof recorded === "string" && typeof live === "string" && STARS.test(recorded)) {
    const pattern = { pieces: recorded.split(STARS) };
    return /^\*+$/.test(recorded) || matchesPattern(pattern, live) ? recorded : maskLike(pattern, live);
  }
  if (typeof recorded === "string" && /^\*{3,}$/.test(recorded) && live !== null) return recorded;
  if (Array.isArray(recorded) && Array.isArray(live)) return live.map((item, i) => cutAlike(recorded[i], item));
  if (!isPlainObject(recorded) || !isPlainObject(live)) return live;
  return Object.fromEntries(Object.entries(live).map(([key, value]) => [key, cutAlike(recorded[key], value)]));
}

/** The fields of `live` as they are compared with those of a recorded call. */
export function comparedFields(recorded: Question & { hasCuts: boolean }, live: Question): Question["fields"] {
  return recorded.hasCuts ? (cutAlike(recorded.fields, live.fields) as Question["fields"]) : live.fields;
}

export function questionChanges(
  recorded: Question & { hasCuts: boolean; filter: StageFilter },
  live: Question,
): Change[] {
  return Object.entries(comparedFields(recorded, live)).flatMap(
    ([name, after]) => compareValues(name, recorded.fields[name], after, { filter: recorded.filter }).changes,
  );
}

/** Cuts the secrets of a live call from a text that shows part of it. */
export function withoutSecrets({ args }: Question, text: string): string {
  const named = args.flat().filter(isPlainObject);
  const secrets = named.filter(({ name, value }) => value && typeof name === "string" && surelyNamesCredential(name));
  return cutText(secrets.reduce((rest, { value }) => rest.replaceAll(String(value), "***"), text));
}

/** Names a call without its data, so that it reads the same in every run. */
export function questionLine({ stage, id, head, args }: Question): string {
  const line = cutText(stage === "stagewire.sql" ? (requestText(stage, id, args) ?? head) : head);
  return truncated(line, MAX_LINE);
}

/** From 0 to 1: the share of their words that two calls have in common. */
export function likeness(a: Question, b: Question): number {
  const [x, y] = [wordsIn(a), wordsIn(b)];
  const shared = [...x].filter((word) => y.has(word)).length;
  return shared / (x.size + y.size - shared);
}

function wordsIn({ fields }: Question): Set<string> {
  const text = JSON.stringify(fields, (_, value) => (typeof value === "bigint" ? String(value) : value));
  return new Set(text.match(/[\p{L}\d_]+/gu));
}
