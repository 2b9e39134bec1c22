// What a run was asked and what it answered. No record says which those are, so each comes with where it was found.

import type { Entry } from "../../format/index.js";
import {
  inStartingOrder,
  replyMessageParts,
  requestMessageParts,
  type StoredRecord,
  type StoredRun,
} from "../../read/index.js";
import { isPlainObject, messageOf } from "../../util/index.js";
import { cachedPerObject, entryName, objectsIn, type RecordInRun, readShown } from "./content.js";
import { modelCallsOf } from "./turns.js";
import { inQuotes } from "./wording.js";

export interface GistPart {
  value?: unknown;
  /** Why there is no value. */
  absent?: string;
  altered?: boolean;
  /** Why the value is not whole: a secret was cut from it, or it broke off. */
  caveat?: string;
  stored: StoredRecord;
  /** Where the value was found, such as "the input “question”". */
  what: string;
  /** Nothing marks it as a question or an answer: it is merely the first input or the last result. */
  isGuess?: boolean;
}

export interface Gist {
  asked?: GistPart;
  answered?: GistPart;
}

const QUESTION = /^(question|query|message)$/i;
const ANSWER = /^(answer|reply)$/i;
/** How many records are searched: from the run's start for the question, and from its end for the answer. */
const MOST_RECORDS = 30;

export const gistOf = cachedPerObject(
  async (run: StoredRun): Promise<Gist> => ({ asked: await asked(run), answered: await answered(run) }),
);

async function asked(run: StoredRun): Promise<GistPart | undefined> {
  const early = inStartingOrder(run.records).slice(0, MOST_RECORDS);
  const [first] = run.records;
  const [opening] = early;
  if (first === undefined || opening === undefined) return undefined;
  const input = first.record.stagewire?.input;
  const body = opening.record.inputs.find(({ name }) => name === "request.body");
  const given = body
    ? await found({ run, stored: opening }, body, "the request")
    : input
      ? await found({ run, stored: first }, input, "the run's input")
      : (withheld(first, "run-input") ?? withheld(opening, "input", /^request\.body$/));
  if (given && (given.absent || typeof given.value === "string")) return given;
  const member = given && memberOf(given, QUESTION);
  if (member) return member;
  // If the run served a request, the question is in its body. A stage's `query` would be the model's, to a tool.
  for (const stored of body ? [] : early) {
    const entry = stored.record.inputs.find((entry) => QUESTION.test(entryName(entry)));
    const byName = entry ? await found({ run, stored }, entry, inputName(entry)) : withheld(stored, "input", QUESTION);
    if (byName) return byName;
  }
  const argument = opening.record.inputs.find(({ role = "argument" }) => role === "argument");
  const passed = argument && (await found({ run, stored: opening }, argument, inputName(argument)));
  if (!given && typeof passed?.value === "string") return { ...passed, isGuess: true };
  const fallback = (passed && requestLine(passed, given)) ?? (await firstUserMessage(run, early)) ?? given ?? passed;
  return fallback && { isGuess: true, ...fallback };
}

/** Describes a served request that holds no question by its method, path and body. */
function requestLine(head: GistPart, body?: GistPart): GistPart | undefined {
  const { method, url } = Object(head.value);
  if (head.stored.record.instrument.kind !== "http-handler" || typeof url !== "string") return undefined;
  const request = `${method} ${url.replace(/^\w+:\/\/[^/]+/, "")}`;
  const value = body ? { request, body: body.value } : request;
  return { ...head, value, altered: head.altered || body?.altered, what: "the request" };
}

async function firstUserMessage(run: StoredRun, records: StoredRecord[]): Promise<GistPart | undefined> {
  for (const stored of records) {
    for (const { call, request, altered, exchange } of await modelCallsOf({ run, stored })) {
      const value = requestMessageParts(call, request).findLast(
        ({ role, kind }) => role === "user" && kind === "text",
      )?.text;
      if (value)
        return {
          value,
          altered: altered.has(exchange.request),
          stored,
          what: "the message to the model",
          isGuess: false,
        };
    }
  }
  return undefined;
}

async function answered(run: StoredRun): Promise<GistPart | undefined> {
  let last: GistPart | undefined;
  for (const stored of run.records.slice(-MOST_RECORDS).reverse()) {
    const place = { run, stored };
    const { outputs } = stored.record;
    const byName = outputs.find((entry) => ANSWER.test(entryName(entry)));
    if (byName) return found(place, byName, outputName(byName));
    const hidden = withheld(stored, "output", ANSWER);
    if (hidden) return hidden;

    const body = outputs.find(({ name }) => name === "response.body");
    const entry = body ?? outputs.find(({ role = "result" }) => role === "result");
    const result = entry && (await found(place, entry, body ? "the response" : outputName(entry)));
    const member = result && memberOf(result, ANSWER);
    if (member) return member;
    // A raw event stream is unreadable as an answer, so fall through to the model's reply.
    const isText = typeof result?.value === "string" && !/^(event|data):/.test(result.value);
    if (isText && (body || entry?.trust_class === "model-generated" || ANSWER.test(stored.record.stage.name)))
      return result;
    const reply = await lastReply(place);
    if (reply) return reply;
    last ??= result ?? withheld(stored, "output");
  }
  return last && { ...last, isGuess: true };
}

async function lastReply(place: RecordInRun): Promise<GistPart | undefined> {
  const last = (await modelCallsOf(place)).findLast(({ call }) => replyMessageParts(call).length > 0);
  if (last === undefined) return undefined;
  const { call, exchange, altered } = last;
  return {
    value: call.text ?? call.toolCalls?.map((tool) => `Calls ${tool.name} with ${tool.arguments}`).join("\n"),
    altered: exchange.response && altered.has(exchange.response),
    caveat: exchange.state === "complete" ? undefined : "The reply broke off.",
    stored: place.stored,
    what: "the model's last reply",
  };
}

async function found(place: RecordInRun, entry: Entry, what: string): Promise<GistPart> {
  const { stored } = place;
  const caveat = entry.partial ? "Only a part was recorded." : entry.cuts && "A secret was overwritten with *.";
  return readShown(place, entry).then(
    ({ value, altered }) => ({ value, altered, caveat, stored, what }),
    (error) => ({ absent: `It cannot be shown: ${messageOf(error)}`, stored, what }),
  );
}

function withheld(stored: StoredRecord, side: string, name = /^/): GistPart | undefined {
  const value = stored.record.stagewire?.withheld?.find((value) => value.side === side && name.test(value.name));
  return value && { absent: `The operator withheld it: ${value.reason}`, stored, what: inQuotes(value.name) };
}

/** The shallowest string member whose key matches `name`. For a question, a chat's last user message also counts. */
function memberOf(whole: GistPart, name: RegExp): GistPart | undefined {
  for (const object of objectsIn(whole.value)) {
    const key = Object.keys(object).find((key) => name.test(key) && typeof object[key] === "string");
    if (key) return { ...whole, value: object[key], what: `${inQuotes(key)} in ${whole.what}` };
    const message = name === QUESTION && Array.isArray(object) && object.findLast(isUserMessage);
    if (message) return { ...whole, value: message.content, what: `the last user message in ${whole.what}` };
  }
  return undefined;
}

function isUserMessage(item: unknown): boolean {
  return isPlainObject(item) && item.role === "user" && typeof item.content === "string";
}

const inputName = (entry: Entry): string => `the input ${inQuotes(entryName(entry))}`;
const outputName = (entry: Entry): string => `the output ${inQuotes(entryName(entry))}`;
