import { BEDROCK_USAGE_HEADERS } from "./bedrock.js";
import {
  type Billed,
  type Charge,
  chargesFor,
  type Dialect,
  type ModelAnswer,
  toolCalls,
  type Usage,
  usage,
  withCacheInInput,
} from "./dialect.js";
import { at, groupsBy, joined, last, latest, list, number, string, sum } from "./json.js";

const shared = {
  usageHeaders: BEDROCK_USAGE_HEADERS,
  api: "anthropic-messages",
  content: ["messages", "system"],
  read,
  billed,
  consulted,
  countsAsItGoes: true,
} as const;
const MESSAGES: Dialect = { ...shared, path: /\/messages$/ };

export const ANTHROPIC: Dialect[] = [
  MESSAGES,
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

export function chargesOfMessage(message: unknown): Charge[] {
  return chargesFor(MESSAGES, [message]);
}

/** The top-level counts leave out compaction. */
function billed(counts: Usage, parts: readonly unknown[]): Billed {
  const compactions = billedFor(iterationsOf(parts, "compaction"));
  const cacheWriteHour = number(latest(messagesIn(parts), "usage", "cache_creation", "ephemeral_1h_input_tokens"));
  const own: Billed = { ...withCacheInInput(counts), cacheWriteHour };
  const names = Object.keys(compactions) as (keyof Billed)[];
  return Object.fromEntries(names.map((name) => [name, sum([own[name], compactions[name]])]));
}

/** They also leave out an advisor, and a model that had begun to answer before a fallback took over. */
function consulted(parts: readonly unknown[]): Pick<Charge, "model" | "billed">[] {
  const fallback = latest(iterationsOf(parts, "fallback_message"), "model");
  const declined = iterationsOf(parts, "message").filter(
    (each) => fallback && (at(each, "model") ?? fallback) !== fallback && at(each, "output_tokens"),
  );
  return [...iterationsOf(parts, "advisor_message"), ...declined].map((each) => ({
    model: string(at(each, "model")),
    billed: billedFor([each]),
  }));
}

function iterationsOf(parts: readonly unknown[], type: string): unknown[] {
  return list(latest(messagesIn(parts), "usage", "iterations")).filter((each) => at(each, "type") === type);
}

function billedFor(iterations: unknown[]): Billed {
  const count = (...path: string[]): number | undefined => sum(iterations.map((each) => at(each, ...path)));
  const counts = withCacheInInput({
    input: count("input_tokens"),
    output: count("output_tokens"),
    cachedInput: count("cache_read_input_tokens"),
    cacheWrite: count("cache_creation_input_tokens"),
  });
  return { ...counts, cacheWriteHour: count("cache_creation", "ephemeral_1h_input_tokens") };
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
