// InvokeModel passes on each model's own JSON. Claude's is read in anthropic.ts.
import { readConverse } from "./bedrock-converse.js";
import { type Answer, type Dialect, usage, withCacheInInput } from "./dialect.js";
import { at, defined, joined, latest, list, string } from "./json.js";
import { readChoices } from "./openai-chat.js";

export const BEDROCK_INVOKE: Dialect[] = [
  {
    api: "bedrock-invoke",
    path: /\/model\/.+\/invoke(-with-response-stream)?$/,
    content: [
      "messages",
      "system",
      "prompt",
      "inputText",
      "inputImage",
      "texts",
      "images",
      "inputs",
      "singleEmbeddingParams",
    ],
    read: (parts) => ({
      ...readPlain(parts),
      ...defined(readChoices(parts)),
      ...defined(readConverse(parts.map(novaEvent))),
    }),
    billed: (counts, parts) => (latest(parts, "choices") ? counts : withCacheInInput(counts)),
  },
];

/** Nova's events are those of Converse, each wrapped in an object under the event's name. */
function novaEvent(part: unknown): unknown {
  return (
    at(part, "contentBlockStart") ??
    at(part, "contentBlockDelta") ??
    at(part, "messageStop") ??
    at(part, "metadata") ??
    part
  );
}

/** Reads Titan, Llama and Mistral. Every stream ends with Bedrock's own token counts. */
function readPlain(parts: readonly unknown[]): Answer {
  const results = parts.map((part) => list(at(part, "results") ?? at(part, "outputs"))[0] ?? part);
  const metrics = latest(parts, "amazon-bedrock-invocationMetrics");
  return {
    usage: usage({
      input:
        at(metrics, "inputTokenCount") ?? latest(parts, "inputTextTokenCount") ?? latest(parts, "prompt_token_count"),
      output:
        at(metrics, "outputTokenCount") ?? latest(results, "tokenCount") ?? latest(parts, "generation_token_count"),
    }),
    text: joined(results.map((result) => at(result, "outputText") ?? at(result, "generation") ?? at(result, "text"))),
    finishReason: string(latest(results, "completionReason") ?? latest(results, "stop_reason")),
  };
}
