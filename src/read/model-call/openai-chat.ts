import { type Answer, type Dialect, firstChoice, toolCalls } from "./dialect.js";
import { at, groupsBy, joined, last, latest, list, string } from "./json.js";
import { readEnvelope, textPieces, withReasoningInOutput } from "./openai.js";

const shared = { read: readChoices, billed: withReasoningInOutput };

export const OPENAI_CHAT: Dialect[] = [
  { api: "openai-chat", path: /\/chat\/completions$/, unmistakable: true, content: ["messages"], ...shared },
  { api: "openai-completions", path: /\/completions$/, content: ["prompt", "suffix"], ...shared },
];

export function readChoices(parts: readonly unknown[]): Answer {
  const choices = parts.flatMap((part) => firstChoice(at(part, "choices")));
  const messages = choices.map((choice) => at(choice, "message") ?? at(choice, "delta") ?? choice);
  const all = (name: string): unknown[] => messages.flatMap((message) => list(at(message, name)));
  const legacy = messages.flatMap((message) => at(message, "function_call") ?? []);
  // Groq repeats a tool that it runs itself, the second time with its output.
  const executed = groupsBy(all("executed_tools"), (tool) => at(tool, "index") ?? tool);
  return {
    ...readEnvelope(parts),
    text: joined(messages.flatMap(textPieces)),
    toolCalls: toolCalls([
      ...executed.map((tool) => ({ name: latest(tool, "type"), arguments: latest(tool, "arguments") })),
      ...[...fragmentsByCall(all("tool_calls")), legacy]
        // Snowflake sends an empty `function_call` with every answer.
        .filter((pieces) => latest(pieces, "name") ?? latest(pieces, "arguments"))
        .map((pieces) => ({
          name: latest(pieces, "name"),
          arguments:
            joined(pieces.map((piece) => at(piece, "arguments") ?? at(piece, "input"))) ?? latest(pieces, "arguments"),
        })),
    ]),
    finishReason: last(choices, (choice) => string(at(choice, "finish_reason"))),
  };
}

/**
 * Groups streamed tool call fragments by `index`. Some vendors omit it or give every call the same, so a fragment with
 * a name and a new id also starts a call.
 */
function fragmentsByCall(fragments: unknown[]): unknown[][] {
  const calls: unknown[][] = [];
  const open = new Map<unknown, { id: unknown; pieces: unknown[] }>();
  for (const fragment of fragments) {
    const piece = at(fragment, "function") ?? at(fragment, "custom");
    const [index, id] = [at(fragment, "index"), string(at(fragment, "id"))];
    const known = open.get(index);
    const isAnother = id === undefined ? index === undefined : id !== known?.id;
    if (known && !(isAnother && string(at(piece, "name")))) known.pieces.push(piece);
    else {
      const pieces = [piece];
      open.set(index, { id, pieces });
      calls.push(pieces);
    }
  }
  return calls;
}
