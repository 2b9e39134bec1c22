import {
  type Billed,
  type Dialect,
  type ModelAnswer,
  toolCalls,
  type Usage,
  usage,
  withCacheInInput,
} from "./dialect.js";
import { at, defined, groupsBy, joined, latest, list, string, sum } from "./json.js";
import { readChoices } from "./openai.js";

/** InvokeModel gives these for every model, whatever that model's own JSON holds. */
export const BEDROCK_USAGE_HEADERS = {
  input: "x-amzn-bedrock-input-token-count",
  output: "x-amzn-bedrock-output-token-count",
  cachedInput: "x-amzn-bedrock-cache-read-input-token-count",
  cacheWrite: "x-amzn-bedrock-cache-write-input-token-count",
};

export const BEDROCK: Dialect[] = [
  {
    api: "bedrock-converse",
    path: /\/model\/.+\/converse(-stream)?$/,
    content: ["messages", "system", "promptVariables"],
    read: readConverse,
    billed,
  },
  // InvokeModel passes on each model's own JSON. Claude's is read in anthropic.ts.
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
      "message",
      "query",
      "documents",
      "taskType",
      "singleEmbeddingParams",
    ],
    usageHeaders: BEDROCK_USAGE_HEADERS,
    read: (parts) => ({
      ...readPlain(parts),
      ...defined(readChoices(parts)),
      ...defined(readConverse(parts.map(novaEvent))),
    }),
    billed: (counts, parts) => (latest(parts, "choices") ? counts : withCacheInInput(counts)),
  },
];

function billed(counts: Usage, parts: readonly unknown[]): Billed {
  const forAnHour = list(latest(parts, "usage", "cacheDetails")).filter((each) => at(each, "ttl") === "1h");
  return { ...withCacheInInput(counts), cacheWriteHour: sum(forAnHour.map((each) => at(each, "inputTokens"))) };
}

function readConverse(parts: readonly unknown[]): ModelAnswer {
  const blocks = [...list(latest(parts, "output", "message", "content")), ...streamedBlocks(parts)];
  const uses = blocks.flatMap((block) => at(block, "toolUse") ?? []);
  const count = (name: string): unknown => latest(parts, "usage", name);
  return {
    // Only a prompt router says which model it chose.
    answeringModel: string(latest(parts, "trace", "promptRouter", "invokedModelId")),
    usage: usage({
      input: count("inputTokens"),
      output: count("outputTokens"),
      total: count("totalTokens"),
      cachedInput: count("cacheReadInputTokens") ?? count("cacheReadInputTokenCount"),
      cacheWrite: count("cacheWriteInputTokens") ?? count("cacheWriteInputTokenCount"),
    }),
    text: joined(
      blocks
        .flatMap((block) => [block, ...list(at(block, "citationsContent", "content"))])
        .map((block) => at(block, "text")),
    ),
    toolCalls: toolCalls(uses, "input"),
    finishReason: string(latest(parts, "stopReason")),
  };
}

function streamedBlocks(events: readonly unknown[]): unknown[] {
  return groupsBy(events, (event) => at(event, "contentBlockIndex")).map((group) => {
    const deltas = (...path: string[]): string | undefined => joined(group.map((event) => at(event, "delta", ...path)));
    const name = latest(group, "start", "toolUse", "name");
    return name === undefined ? { text: deltas("text") } : { toolUse: { name, input: deltas("toolUse", "input") } };
  });
}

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
function readPlain(parts: readonly unknown[]): ModelAnswer {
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
