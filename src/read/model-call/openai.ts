// OpenAI's APIs, which many other vendors copy.
import { type Answer, type Billed, type Dialect, type Usage, usage } from "./dialect.js";
import { at, joined, last, latest, list, string, sum } from "./json.js";

export const OPENAI: Dialect[] = [
  { api: "openai-embeddings", path: /\/embeddings$/, content: ["input"], read: readEnvelope },
  {
    api: "openai-transcriptions",
    path: /\/audio\/(transcriptions|translations)$/,
    content: ["file", "prompt"],
    read: (parts) => ({
      ...readEnvelope(parts),
      text: string(latest(parts, "text")) ?? joined(parts.map((part) => at(part, "delta"))),
    }),
  },
];

export function readEnvelope(parts: readonly unknown[]): Answer {
  // In a stream, Groq may give usage only in `x_groq`, and Moonshot only in the choice.
  const counts =
    latest(parts, "usage") ??
    latest(parts, "x_groq", "usage") ??
    last(parts, (part) => latest(list(at(part, "choices")), "usage"));
  const ofInput = at(counts, "prompt_tokens_details") ?? at(counts, "input_tokens_details");
  const ofOutput = at(counts, "completion_tokens_details") ?? at(counts, "output_tokens_details");
  return {
    answeringModel: string(latest(parts, "model")),
    responseId: string(latest(parts, "id")),
    usage: usage({
      input: at(counts, "prompt_tokens") ?? at(counts, "input_tokens"),
      output: at(counts, "completion_tokens") ?? at(counts, "output_tokens"),
      total: at(counts, "total_tokens"),
      // The last three are Mistral's, Moonshot's and DeepSeek's.
      cachedInput:
        at(ofInput, "cached_tokens") ??
        at(counts, "num_cached_tokens") ??
        at(counts, "cached_tokens") ??
        at(counts, "prompt_cache_hit_tokens"),
      cacheWrite: at(ofInput, "cache_write_tokens") ?? at(ofInput, "cache_creation_input_tokens"),
      reasoning: at(ofOutput, "reasoning_tokens") ?? at(counts, "reasoning_tokens"),
    }),
  };
}

/** xAI leaves reasoning out of the output count, which shows when input, output and reasoning add up to the total. */
export function withReasoningInOutput(counts: Usage): Billed {
  const { input, output, reasoning, total } = counts;
  return sum([input, output, reasoning]) === total ? { ...counts, output: sum([output, reasoning]) } : counts;
}

/** `content` is a string or a list of parts. A spoken answer has a transcript. */
export function textPieces(message: unknown): unknown[] {
  const content = at(message, "content");
  const pieces = [message, ...list(content)].flatMap((piece) => [at(piece, "text"), at(piece, "refusal")]);
  return [content, ...pieces, at(message, "audio", "transcript")];
}
