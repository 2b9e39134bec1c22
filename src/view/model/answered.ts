// Finds what a run answered: what its client was sent or its caller got, which need not be what a model wrote.

import { type Entry, isDriverStage } from "../../format/index.js";
import { outputRecordOf, replyMessageParts, type StoredRun } from "../../read/index.js";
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
import { answerIn, joinEvents, joinStream, type SentText } from "./sent-text.js";
import { modelCallsOf } from "./turns.js";
import { inQuotes, sentence } from "./wording.js";

const ANSWER = /^(answer|reply)$/i;

export async function findAnswered(run: StoredRun, hasQuestion: boolean): Promise<GistPart | undefined> {
  const served = servedRecordOf(run);
  if (served) return { ...(await responseOf({ run, stored: served })), isDelivered: true };
  const stored = outputRecordOf(run);
  const output = stored && (await outputOf({ run, stored }, hasQuestion));
  if (output) return { ...output, isDelivered: true };
  const likeliest = await likeliestAnswer(run);
  return likeliest && withCaveat(likeliest, "The run has no output, so what its caller got is not known.");
}

async function responseOf(place: RecordInRun): Promise<GistPart> {
  const { stored } = place;
  const what = "the response";
  const read = async (name: string): Promise<GistPart | undefined> => {
    const entry = stored.record.outputs.find((entry) => entryName(entry) === name);
    return entry && readGistPart(place, entry, what);
  };
  const head = await read("response");
  const { status, headers } = Object(head?.value);
  const nothing = head ? "The response had no body" : "No response was recorded";
  const body = (await read("response.body")) ??
    absentGistPart(stored, "output", /^response/) ?? { absent: nothing, stored, what };
  const part = { ...body, altered: body.altered || head?.altered };
  if (status >= 300) return withCaveat(part, `The status was ${status}.`);
  const joined = typeof part.value === "string" ? joinStream(part.value, headers) : undefined;
  if (joined) return withJoined(part, joined);
  if (part.absent || !/event-stream/i.test(headers?.["content-type"])) return answerMember(part) ?? part;
  return withCaveat({ ...part, isInexact: true }, "Its events are of an unknown kind, so they are not joined.");
}

async function outputOf(place: RecordInRun, hasQuestion: boolean): Promise<GistPart | undefined> {
  const { outputs } = place.stored.record;
  const items = outputs.find(({ role }) => role === "items");
  const entry = items ?? outputs.find(({ role }) => role === "result");
  if (entry === undefined) return absentGistPart(place.stored, "output");
  const output = await readGistPart(place, entry, "the run's output");
  const joined = items && Array.isArray(output.value) && joinEvents(output.value);
  if (joined) return withJoined(output, joined);
  if (typeof output.value === "string" && (hasQuestion || isMarkedAsAnswer(place, entry))) return output;
  return answerMember(output) ?? { ...output, isGuess: true };
}

function withJoined(stream: GistPart, { text, error }: SentText): GistPart {
  const content = text === "" ? { value: undefined, absent: "The stream had no text" } : { value: text };
  const part = { ...stream, ...content, what: `the stream of ${stream.what}` };
  return withCaveat(part, error && sentence(`The stream reported an error: ${error}`));
}

function answerMember(whole: GistPart): GistPart | undefined {
  const value = answerIn(whole.value);
  return value ? { ...whole, value, what: `the text in ${whole.what}` } : undefined;
}

function isMarkedAsAnswer({ stored }: RecordInRun, entry: Entry): boolean {
  const names = [entryName(entry), stored.record.stage.name];
  return entry.trust_class === "model-generated" || names.some((name) => ANSWER.test(name));
}

/** For a run whose function returned nothing or threw, or that was recorded before outputs were kept. */
async function likeliestAnswer(run: StoredRun): Promise<GistPart | undefined> {
  let last: GistPart | undefined;
  const own = run.records.filter(({ record }) => !isDriverStage(record.stage.name));
  for (const stored of own.slice(-MOST_RECORDS).reverse()) {
    const place = { run, stored };
    if (isBackstage(place)) continue;
    const { outputs } = stored.record;
    const read = (entry: Entry): Promise<GistPart> =>
      readGistPart(place, entry, `the output ${inQuotes(entryName(entry))}`);
    const byName = outputs.find((entry) => ANSWER.test(entryName(entry)));
    const named = byName ? await read(byName) : absentGistPart(stored, "output", ANSWER);
    if (named) return named;

    const entry = outputs.find(({ role = "result" }) => role === "result");
    const result = entry && (await read(entry));
    const members = isPlainObject(result?.value) ? Object.entries(result.value) : [];
    const [key, value] = members.find(([key, value]) => ANSWER.test(key) && typeof value === "string") ?? [];
    if (result && key) return { ...result, value, what: `${inQuotes(key)} in ${result.what}` };
    if (entry && typeof result?.value === "string" && isMarkedAsAnswer(place, entry)) return result;
    const reply = await lastReply(place);
    if (reply) return reply;
    last ??= result ?? absentGistPart(stored, "output");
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
