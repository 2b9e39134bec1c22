// OpenAI's APIs, which many other vendors copy.
import {
  type Billed,
  type Charge,
  type Dialect,
  firstChoice,
  type ModelAnswer,
  toolCalls,
  type Usage,
  usage,
} from "./dialect.js";
import { at, groupsBy, joined, last, latest, list, string, sum } from "./json.js";

const shared = { read: readChoices, billed: withReasoningInOutput, countsAsItGoes: true } as const;
const inputOnly = { read: readEnvelope, billed: ({ input, total }: Usage): Billed => ({ input: input ?? total }) };
const RESPONSES_CONTENT = ["input", "instructions", "prompt"];

export const OPENAI: Dialect[] = [
  { api: "openai-chat", path: /\/chat\/completions$/, unmistakable: true, content: ["messages"], ...shared },
  { api: "openai-completions", path: /\/completions$/, content: ["prompt", "suffix"], ...shared },
  {
    api: "openai-responses",
    path: /\/responses(\/compact)?$/,
    // A request may omit the model if it names a stored prompt, and the input if it names a stored conversation.
    accepts: (request) =>
      at(request, "prompt", "id") !== undefined ||
      ("model" in request &&
        [...RESPONSES_CONTENT, "previous_response_id", "conversation"].some((name) => name in request)),
    content: RESPONSES_CONTENT,
    read: readResponse,
    billed: withReasoningInOutput,
    consulted: (parts) => imageModelOf(responseIn(parts)),
  },
  // Voyage has the two longer names.
  {
    api: "openai-embeddings",
    path: /\/(multimodal|contextualized)?embeddings$/,
    content: ["input", "inputs"],
    ...inputOnly,
  },
  { api: "rerank", path: /\/rerank$/, content: ["query", "documents"], ...inputOnly },
  {
    api: "openai-images",
    path: /\/images\/(generations|edits|variations)$/,
    unmistakable: true,
    content: ["prompt", "image", "image[]", "images", "mask"],
    read: readEnvelope,
  },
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

/** The members that all of these APIs share: model, id and token counts. */
function readEnvelope(parts: readonly unknown[]): ModelAnswer {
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

/**
 * xAI and Gemini leave reasoning out of the output count, so it shows only in the total. Some hosts of Claude leave
 * the cached tokens out of the input count in the same way.
 */
function withReasoningInOutput(counts: Usage): Billed {
  const { input, output = 0, total = 0, cachedInput, cacheWrite, reasoning } = counts;
  if (input === undefined || total <= input + output) return counts;
  const rest = total - input - output;
  const isCache = rest !== reasoning && rest === sum([cachedInput, cacheWrite]);
  return isCache ? { ...counts, input: input + rest } : { ...counts, output: output + rest };
}

/** The model and the counts in a whole answer of any of these APIs. */
export function readOpenAiBody(body: unknown): Pick<Charge, "model" | "billed" | "undercounted"> {
  const { answeringModel, usage: counts } = readEnvelope([body]);
  const undercounted = imageModelOf(body).length > 0 ? "made an image in a job, which is not counted" : undefined;
  return { model: answeringModel, billed: counts && withReasoningInOutput(counts), undercounted };
}

/** A response's `usage` leaves out the model behind its image tool. */
function imageModelOf(response: unknown): Charge[] {
  const ofType = (name: string, type: string): unknown =>
    list(at(response, name)).find((each) => at(each, "type") === type);
  const counts = readEnvelope([{ usage: at(response, "tool_usage", "image_gen") }]).usage;
  const billed = counts?.input || counts?.output ? counts : undefined;
  if (!billed && !ofType("output", "image_generation_call")) return [];
  return [{ api: "openai-images", model: string(at(ofType("tools", "image_generation"), "model")), billed }];
}

/** `content` is a string or a list of parts. A spoken answer has a transcript. */
function textPieces(message: unknown): unknown[] {
  const content = at(message, "content");
  const pieces = [message, ...list(content)].flatMap((piece) => [at(piece, "text"), at(piece, "refusal")]);
  return [content, ...pieces, at(message, "audio", "transcript")];
}

export function readChoices(parts: readonly unknown[]): ModelAnswer {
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

/** The members in which the various kinds of tool call hold their arguments. */
const ARGUMENT_MEMBERS = ["arguments", "input", "action", "actions", "operation", "code", "queries", "revised_prompt"];

/** A stream's last event repeats the whole response. A stream that was cut short is rebuilt from its deltas. */
function readResponse(parts: readonly unknown[]): ModelAnswer {
  const response = responseIn(parts);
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

function responseIn(parts: readonly unknown[]): unknown {
  return last(parts, (part) => at(part, "response") ?? (at(part, "type") === undefined ? part : undefined));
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
