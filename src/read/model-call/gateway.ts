// The AI SDK's gateway. It speaks the SDK's own provider specification, and a header names the model.
import { type Dialect, type ModelAnswer, toolCalls, usage } from "./dialect.js";
import { at, joined, latest, list, string } from "./json.js";

export const GATEWAY: Dialect[] = [
  {
    api: "ai-gateway",
    path: /\/([a-z]+-model(\/start)?|batch\/start)$/,
    modelHeaders: ["ai-language-model-id", "ai-model-id"],
    content: ["prompt", "values", "query", "documents", "text", "audio", "files", "requests"],
    read,
  },
];

function read(parts: readonly unknown[]): ModelAnswer {
  const pieces = parts.flatMap((part) => (at(part, "type") === undefined ? list(at(part, "content")) : [part]));
  const ofType = (...types: unknown[]): unknown[] => pieces.filter((piece) => types.includes(at(piece, "type")));
  const counts = latest(parts, "usage");
  const finish = latest(parts, "finishReason");
  // Before version 3 of the specification, the counts and the finish reason are plain values.
  return {
    // It differs from the model that was asked for after a fallback.
    answeringModel: string(latest(parts, "providerMetadata", "gateway", "routing", "canonicalSlug")),
    usage: usage({
      input: at(counts, "inputTokens", "total") ?? at(counts, "inputTokens") ?? at(counts, "tokens"),
      output: at(counts, "outputTokens", "total") ?? at(counts, "outputTokens"),
      cachedInput: at(counts, "inputTokens", "cacheRead") ?? at(counts, "cachedInputTokens"),
      cacheWrite: at(counts, "inputTokens", "cacheWrite"),
      reasoning: at(counts, "outputTokens", "reasoning") ?? at(counts, "reasoningTokens"),
    }),
    text: joined(ofType("text", "text-delta").map((piece) => at(piece, "text") ?? at(piece, "delta"))),
    toolCalls: toolCalls(
      ofType("tool-call").map((call) => ({ name: at(call, "toolName"), arguments: at(call, "input") })),
    ),
    finishReason: string(at(finish, "unified") ?? finish),
  };
}
