// The prompt that every example sends. Each source is sent as it is, inside a fence that it cannot close.
import { oneLine } from "./text.ts";

export const INSTRUCTIONS =
  "Answer the question from the numbered sources alone, in at most three sentences, keeping their wording. " +
  "End each sentence with its source's number, as in [1]. If they do not hold the answer, say so.";

export interface Source {
  title: string;
  text: string;
}

function fenced({ title, text }: Source, i: number) {
  let fence = '"""';
  while (text.includes(fence)) fence += fence;
  return `[${i + 1}] ${oneLine(title)}\n${fence}\n${text}\n${fence}`;
}

export function promptFor(question: string, sources: Source[]) {
  return `${INSTRUCTIONS}\n\n${sources.map(fenced).join("\n\n")}\n\nQuestion: ${oneLine(question)}`;
}
