import {
  type Billed,
  type Dialect,
  type ModelAnswer,
  toolCalls,
  type Usage,
  usage,
  withCacheInInput,
} from "./dialect.js";
import { at, groupsBy, joined, last, latest, list, number, string } from "./json.js";

const shared = { api: "anthropic-messages", content: ["messages", "system"], read, billed } as const;

export const ANTHROPIC: Dialect[] = [
  { ...shared, path: /\/messages$/ },
  { ...shared, path: /\/anthropic\/models\/(?!count-tokens).+awPredict$/, unmistakable: true },
  { ...shared, path: /\/model\/.*anthropic\..+\/invoke(-with-response-stream)?$/, unmistakable: true },
  // A Bedrock inference profile does not name its model.
  {
    ...shared,
    path: /\/model\/arn.+\/invoke(-with-response-stream)?$/,
    accepts: (request) => "anthropic_version" in request,
  },
];

function read(parts: readonly unknown[]): ModelAnswer {
  const messages = messagesIn(parts);
  const blocks = [...messages.flatMap((message) => list(at(message, "content"))), ...streamedBlocks(parts)];
  const ofType = (type: RegExp): unknown[] => blocks.filter((block) => type.test(string(at(block, "type")) ?? ""));
  const count = (...path: string[]): unknown => latest(messages, "usage", ...path);
  return {
    // After a fallback, the model that the stream named at its start is not the one that answered.
    answeringModel: string(latest(ofType(/^fallback$/), "to", "model") ?? latest(messages, "model")),
    responseId: string(latest(messages, "id")),
    usage: usage({
      input: count("input_tokens"),
      output: count("output_tokens"),
      cachedInput: count("cache_read_input_tokens"),
      cacheWrite: count("cache_creation_input_tokens"),
      reasoning: count("output_tokens_details", "thinking_tokens"),
    }),
    text: joined(ofType(/^text$/).map((block) => at(block, "text"))),
    toolCalls: toolCalls(ofType(/(^|_)tool_use$/), "input"),
    finishReason: last(messages, (message) => string(at(at(message, "delta") ?? message, "stop_reason"))),
  };
}

function billed(counts: Usage, parts: readonly unknown[]): Billed {
  const cacheWriteHour = number(latest(messagesIn(parts), "usage", "cache_creation", "ephemeral_1h_input_tokens"));
  return { ...withCacheInInput(counts), cacheWriteHour };
}

function messagesIn(parts: readonly unknown[]): unknown[] {
  return parts.map((part) => at(part, "message") ?? part);
}

/** Each content block of a stream, put together from its start and its deltas. */
function streamedBlocks(events: readonly unknown[]): unknown[] {
  return groupsBy(events, (event) => at(event, "index")).map((group) => {
    const start = at(group[0], "content_block");
    const deltas = (name: string): unknown[] => group.map((event) => at(event, "delta", name));
    return {
      ...Object(start),
      text: joined([at(start, "text"), ...deltas("text")]),
      input: joined(deltas("partial_json")) ?? at(start, "input"),
    };
  });
}
