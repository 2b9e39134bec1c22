import { type Answer, type Dialect, toolCalls } from "./dialect.js";
import { at, groupsBy, joined, last, latest, list, string } from "./json.js";
import { readEnvelope, textPieces, withReasoningInOutput } from "./openai.js";

const content = ["input", "instructions", "prompt"];

export const OPENAI_RESPONSES: Dialect[] = [
  {
    api: "openai-responses",
    path: /\/responses(\/compact)?$/,
    // A request may omit the model if it names a stored prompt, and the input if it names a stored conversation.
    accepts: (request) =>
      at(request, "prompt", "id") !== undefined ||
      ("model" in request && [...content, "previous_response_id", "conversation"].some((name) => name in request)),
    content,
    read,
    billed: withReasoningInOutput,
  },
];

/** The members in which the various kinds of tool call hold their arguments. */
const ARGUMENT_MEMBERS = ["arguments", "input", "action", "actions", "operation", "code", "queries", "revised_prompt"];

/** A stream's last event repeats the whole response. A stream that was cut short is rebuilt from its deltas. */
function read(parts: readonly unknown[]): Answer {
  const response = last(parts, (part) => at(part, "response") ?? (at(part, "type") === undefined ? part : undefined));
  const output = list(at(response, "output"));
  const items = output.length > 0 ? output : streamedItems(parts);
  const calls = items.filter((item) => string(at(item, "type"))?.endsWith("_call"));
  return {
    ...readEnvelope([response]),
    text:
      deltas(parts, /^response\.(output_text|refusal|audio\.transcript)\.delta$/) ??
      joined(items.filter((item) => at(item, "type") === "message").flatMap(textPieces)),
    toolCalls: toolCalls(
      calls.map((call) => ({
        name: string(at(call, "name")) ?? at(call, "type"),
        arguments: ARGUMENT_MEMBERS.map((name) => at(call, name)).find((given) => given != null),
      })),
    ),
    finishReason: string(at(response, "incomplete_details", "reason")) ?? string(at(response, "status")),
  };
}

function streamedItems(events: readonly unknown[]): unknown[] {
  return groupsBy(events, (event) => at(event, "output_index") ?? event).map((group) => {
    const given = deltas(group, /(_arguments|_call_input)\.delta$/);
    return { ...Object(latest(group, "item")), ...(given && { arguments: given }) };
  });
}

function deltas(events: readonly unknown[], type: RegExp): string | undefined {
  return joined(
    events.filter((event) => type.test(string(at(event, "type")) ?? "")).map((event) => at(event, "delta")),
  );
}
