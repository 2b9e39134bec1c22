// Finds what a run was asked: the user's latest message, and never one of the history that came with it.

import { type Entry, isDriverStage } from "../../format/index.js";
import { inStartingOrder, partsOfMessages, type StoredRecord, type StoredRun } from "../../read/index.js";
import { isPlainObject } from "../../util/index.js";
import { entryName, type RecordInRun } from "./content.js";
import {
  absentGistPart,
  type GistPart,
  isBackstage,
  MOST_RECORDS,
  readGistPart,
  servedRecordOf,
  withCaveat,
} from "./gist-part.js";
import { modelCallsOf } from "./turns.js";
import { inQuotes } from "./wording.js";

const QUESTION = /^(question|query|message)$/i;
const STRONG_NAME = /^(question|(user_?)?message)$/i;
/** Beside a chat that ends with the user's message, these may be a setting, such as a system prompt. */
const WEAK_NAME = /^(prompt|query|input|q)$/i;
const EARLIER = /history|previous|prior|last|context|example|memory|meta/i;
const UNKNOWN = "Nothing marks a question, so what was asked is not known.";

export async function findAsked(run: StoredRun): Promise<GistPart | undefined> {
  const served = servedRecordOf(run);
  if (served) return askedOfServer({ run, stored: served });
  const [first] = run.records;
  if (first === undefined) return undefined;
  const input = first.record.stagewire?.input;
  const given = input
    ? await readGistPart({ run, stored: first }, input, "the run's input")
    : absentGistPart(first, "run-input");
  const question = given && questionIn(given);
  if (question) return question;

  const early = inStartingOrder(run.records)
    .filter(({ record }) => !isDriverStage(record.stage.name))
    .slice(0, MOST_RECORDS)
    .filter((stored) => !isBackstage({ run, stored }));
  for (const stored of early) {
    const entry = stored.record.inputs.find(
      (entry) => QUESTION.test(entryName(entry)) && entry.trust_class !== "model-generated",
    );
    const byName = entry ? await readInput({ run, stored }, entry) : absentGistPart(stored, "input", QUESTION);
    if (byName) return questionIn(byName) ?? byName;
  }
  const passed = early[0] && (await firstArgument({ run, stored: early[0] }));
  const guess = given ?? (typeof passed?.value === "string" ? passed : ((await messageToModel(run, early)) ?? passed));
  return guess && withCaveat({ ...guess, isGuess: true }, UNKNOWN);
}

/** Only the request can hold the question. What a stage or the model was given is the application's wording. */
async function askedOfServer(place: RecordInRun): Promise<GistPart | undefined> {
  const entry = place.stored.record.inputs.find(({ name }) => name === "request.body");
  const head = await firstArgument(place);
  const { method, url, headers } = Object(head?.value);
  let body = entry ? await readGistPart(place, entry, "the request") : absentGistPart(place.stored, "input", /\.body$/);
  const type = String(headers?.["content-type"]);
  if (typeof body?.value === "string" && /urlencoded/i.test(type)) body = { ...body, value: formFields(body.value) };
  const question = body && !/^multipart\//i.test(type) && questionIn(body);
  if (question) return question;
  if (head === undefined || typeof url !== "string") return head;
  const inAddress = questionIn({ ...head, value: formFields(url.split("?")[1]), what: "the request's address" });
  if (inAddress && !body) return inAddress;
  const request = `${method} ${url.replace(/^\w+:\/\/[^/]+/, "")}`;
  const value = body ? { request, body: body.value } : request;
  const altered = head.altered || body?.altered;
  return withCaveat({ ...head, value, altered, what: "the request", isGuess: true }, UNKNOWN);
}

const formFields = (text = ""): object => Object.fromEntries(new URLSearchParams(text));

function readInput(place: RecordInRun, entry: Entry): Promise<GistPart> {
  return readGistPart(place, entry, `the input ${inQuotes(entryName(entry))}`);
}

async function firstArgument(place: RecordInRun): Promise<GistPart | undefined> {
  const argument = place.stored.record.inputs.find(({ role = "argument" }) => role === "argument");
  return argument && readInput(place, argument);
}

async function messageToModel(run: StoredRun, records: StoredRecord[]): Promise<GistPart | undefined> {
  for (const stored of records) {
    for (const { call, request, altered, exchange } of await modelCallsOf({ run, stored })) {
      if (call.api.includes("embeddings")) continue;
      const whole = { value: request, altered: altered.has(exchange.request), stored, what: "the call to the model" };
      const question = questionIn(whole);
      if (question) return question;
    }
  }
  return undefined;
}

/** Searches the shallowest objects first. It never enters a list, where an earlier turn or a tool's input would be. */
function questionIn(whole: GistPart): GistPart | undefined {
  if (whole.absent || typeof whole.value === "string") return whole;
  const queue: unknown[] = [isPlainObject(whole.value) && !isFromUser(whole.value) ? whole.value : { "": whole.value }];
  for (const object of queue) {
    const members = Object.entries(object as object).filter(([key]) => !EARLIER.test(key));
    const named = (name: RegExp): GistPart | undefined => {
      const [key, value] = members.find(([key, value]) => name.test(key) && typeof value === "string" && value) ?? [];
      return key === undefined ? undefined : { ...whole, value, what: `${inQuotes(key)} in ${whole.what}` };
    };
    const chat = members.map(([, value]): unknown[] => [value].flat()).find((list) => list.some(isFromUser)) ?? [];
    const endsWithUser = isFromUser(chat.at(-1));
    const found = named(STRONG_NAME) ?? (endsWithUser ? undefined : named(WEAK_NAME)) ?? latestUserMessage(whole, chat);
    if (found) return found;
    for (const [, value] of members) if (isPlainObject(value) && !("role" in value)) queue.push(value);
  }
  return undefined;
}

function isFromUser(message: unknown): boolean {
  return isPlainObject(message) && /^(user|human)$/i.test(String(message.role ?? message.type));
}

function latestUserMessage(whole: GistPart, chat: unknown[]): GistPart | undefined {
  for (const message of chat.filter(isFromUser).reverse()) {
    const { content, parts, text } = Object(message);
    const pieces = partsOfMessages([{ role: "user", content: content || parts || text }]);
    // Some vendors send a tool's result in a message of the user's.
    if (pieces.length > 0 && pieces.every(({ kind }) => kind === "tool-result")) continue;
    const textsOf = (wanted: string): string[] => pieces.filter(({ kind }) => kind === wanted).map(({ text }) => text);
    const [texts, others] = [textsOf("text"), textsOf("other").join(", ")];
    const part = { ...whole, value: undefined, what: `the latest user message in ${whole.what}` };
    if (texts.length === 0) return { ...part, absent: `The message has no text${others && `, only: ${others}`}` };
    return withCaveat(
      withCaveat({ ...part, value: texts.join("\n") }, others && `The message also has: ${others}.`),
      message !== chat.at(-1) && "Other messages follow it, so this run goes on with an earlier question.",
    );
  }
  return undefined;
}
