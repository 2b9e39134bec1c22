import { type Billed, type Dialect, type ModelAnswer, toolCalls, type Usage, usage } from "./dialect.js";
import { at, groupsBy, joined, latest, string } from "./json.js";

export const COHERE: Dialect[] = [
  { api: "cohere-chat", path: /\/v2\/chat$/, content: ["messages", "documents"], read: readChat, billed },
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
