import { type Billed, type Dialect, type ModelAnswer, toolCalls, type Usage, usage } from "./dialect.js";
import { at, groupsBy, joined, latest, list, string } from "./json.js";

export const COHERE: Dialect[] = [
  { api: "cohere-chat", path: /\/v2\/chat$/, content: ["messages", "documents"], read: readChat, billed },
  {
    api: "cohere-chat",
    path: /\/v1\/chat$/,
    accepts: (request) => "model" in request && ("message" in request || "tool_results" in request),
    content: ["message", "chat_history", "preamble", "documents", "tool_results"],
    read: readFirstChat,
  },
  {
    api: "cohere-embeddings",
    path: /\/v[12]\/embed$/,
    content: ["texts", "images", "inputs"],
    read: (parts) => ({
      responseId: string(latest(parts, "id")),
      usage: tokens(latest(parts, "meta", "billed_units")),
    }),
  },
];

function readChat(parts: readonly unknown[]): ModelAnswer {
  const bodies = bodiesOf(parts);
  // These members are lists in a whole message, and single items in a stream's event.
  const items = (part: unknown, name: string): unknown[] =>
    [at(at(part, "delta") ?? part, "message", name) ?? []].flat();
  const calls = groupsBy(parts, (part) => at(part, "index")).flatMap((group) => {
    const fragments = group.flatMap((part) => items(part, "tool_calls"));
    return at(group[0], "index") === undefined ? fragments.map((call) => [call]) : [fragments];
  });
  const counts = latest(bodies, "usage");
  return {
    responseId: string(latest(parts, "id")),
    usage: usage({ ...tokens(at(counts, "tokens")), cachedInput: at(counts, "cached_tokens") }),
    text: joined(parts.flatMap((part) => items(part, "content")).map((item) => at(item, "text"))),
    toolCalls: toolCalls(
      calls
        .filter((call) => call.length > 0)
        .map((call) => ({
          name: latest(call, "function", "name"),
          arguments: joined(call.map((fragment) => at(fragment, "function", "arguments"))),
        })),
    ),
    finishReason: string(latest(bodies, "finish_reason")),
  };
}

/** Version 1 of the API. A stream's last event repeats the whole answer. */
function readFirstChat(parts: readonly unknown[]): ModelAnswer {
  const answer = latest(parts, "response") ?? (at(parts[0], "event_type") === undefined ? parts[0] : undefined);
  const pieces = parts.filter((part) => at(part, "event_type") === "text-generation");
  return {
    responseId: string(at(answer, "response_id")),
    usage: tokens(at(answer, "meta", "billed_units")),
    text: string(at(answer, "text")) ?? joined(pieces.map((piece) => at(piece, "text"))),
    toolCalls: toolCalls(list(at(answer, "tool_calls")), "parameters"),
    finishReason: string(latest(parts, "finish_reason")),
  };
}

/** Cohere does not bill the tokens of its own preamble. */
function billed({ input, output }: Usage, parts: readonly unknown[]): Billed {
  return tokens(latest(bodiesOf(parts), "usage", "billed_units")) ?? { input, output };
}

function bodiesOf(parts: readonly unknown[]): unknown[] {
  return parts.map((part) => at(part, "delta") ?? part);
}

function tokens(counts: unknown): Usage | undefined {
  return usage({ input: at(counts, "input_tokens"), output: at(counts, "output_tokens") });
}
