// All that the stand-in has in place of a model: it quotes the sentences that share the most with the question.
import { isHeading, oneLine, sentences, terms } from "./text.ts";

export const NO_ANSWER = "The sources do not say.";

const SOURCE = /^\[(\d+)\] (.*)\n("{3,})\n([\s\S]*?)\n\3$/gm;

type Candidate = ReturnType<typeof candidatesIn>[number];

export function extractAnswer(question: string, prompt: string) {
  const asked = [...new Set(terms(question))];
  const candidates = [...prompt.matchAll(SOURCE)].flatMap(candidatesIn);
  const mentions = (term: string) => candidates.filter(({ own }) => own.has(term)).length;
  const weights = asked.map((term) => [term, Math.log(1 + candidates.length / (1 + mentions(term)))] as const);
  const ranked = candidates
    .map((candidate) => ({ ...candidate, score: score(candidate, weights) }))
    .filter((candidate) => candidate.score > 0 && coverage(candidate, asked) > 1 / 3)
    .sort((a, b) => b.score - a.score);
  const best = ranked
    .filter(({ score }) => score >= 0.85 * ranked[0].score)
    .filter(({ text }, i, all) => all.findIndex((other) => other.text === text) === i)
    .slice(0, 3);
  return best.map(({ text, number }) => `${text} [${number}]`).join("\n") || NO_ANSWER;
}

function candidatesIn([, number, title, , source]: RegExpMatchArray) {
  const all = sentences(source).map(({ text }) => oneLine(text));
  return all
    .map((text, i) => ({
      number,
      text: text.replace(/^([-*•|]|\d+\.) | \|$/g, ""),
      own: new Set(terms(text)),
      // The answer often follows the heading or the question that names its subject.
      context: new Set(terms(`${title} ${all[i - 1] ?? ""}`)),
    }))
    .filter(({ text }) => !isHeading(text) && !/[?？]$/.test(text));
}

function score({ own, context, number }: Candidate, weights: (readonly [term: string, weight: number])[]) {
  const shared = weights.reduce(
    (sum, [term, weight]) => sum + weight * (own.has(term) ? 1 : context.has(term) ? 0.6 : 0),
    0,
  );
  const wordiness = Math.max(1, own.size / 25) ** 0.5;
  const terseness = own.size < 3 ? 2 : 1;
  return shared / wordiness / terseness / (1 + 0.05 * Number(number));
}

function coverage({ own, context }: Candidate, asked: string[]) {
  return asked.filter((term) => own.has(term) || context.has(term)).length / asked.length;
}
