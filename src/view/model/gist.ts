// What a run was asked and what it answered. No record says which those are, so each comes with where it was found.

import type { StoredRun } from "../../read/index.js";
import { cachedPerObject } from "../../util/index.js";
import { findAnswered } from "./answered.js";
import { findAsked } from "./asked.js";
import { jsonOrText } from "./content.js";
import { type GistPart, isBackstage } from "./gist-part.js";
import { answerIn } from "./sent-text.js";
import { turnsOf } from "./turns.js";

export type { GistPart };

export interface Gist {
  asked?: GistPart;
  answered?: GistPart;
}

export const gistOf = cachedPerObject(async (run: StoredRun): Promise<Gist> => {
  const asked = await findAsked(run);
  return { asked, answered: await findAnswered(run, asked !== undefined && !asked.isGuess) };
});

/** The model's replies, if the answer that was delivered is none of them. Apart from the gist, as it reads every call. */
export async function undeliveredRepliesOf(run: StoredRun): Promise<GistPart | undefined> {
  const { answered } = await gistOf(run);
  if (!answered?.isDelivered || answered.isInexact) return undefined;
  const turns = (await turnsOf(run)).filter(({ call, stored }) => call.text && !isBackstage({ run, stored }));
  const replies = turns.map(({ call }) => call.text as string);
  const last = turns.at(-1);
  // A model that was asked for JSON has its answer inside that.
  const unwrapped = replies.map((reply) => answerIn(jsonOrText(reply)) ?? reply);
  if (last === undefined || [replies, unwrapped].some((texts) => isMadeOf(answered.value, texts))) return undefined;
  return {
    value: replies.join("\n\n"),
    altered: turns.some(({ altered, exchange }) => exchange.response && altered.has(exchange.response)),
    stored: last.stored,
    what: replies.length > 1 ? "the model's replies" : "the model's reply",
  };
}

/** Whether the answer is some of the replies, whole and in order, apart from white space. */
function isMadeOf(answer: unknown, replies: string[]): boolean {
  const squeezed = (text: string): string => text.replace(/\s+/g, "");
  const json = (): string => JSON.stringify(answer, (_, part) => (typeof part === "bigint" ? String(part) : part));
  const whole = squeezed(typeof answer === "string" ? answer : (json() ?? ""));
  const ends = new Set([0]);
  for (const reply of replies.map(squeezed)) {
    for (const end of [...ends]) if (whole.startsWith(reply, end)) ends.add(end + reply.length);
  }
  return whole !== "" && ends.has(whole.length);
}
