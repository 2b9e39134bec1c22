import {
  type Billed,
  type Charge,
  chargesFor,
  type Dialect,
  firstChoice,
  type ModelAnswer,
  toolCalls,
  type Usage,
  usage,
} from "./dialect.js";
import { at, groupsBy, joined, latest, list, string, sum } from "./json.js";

const GENERATE: Dialect = {
  api: "gemini-generate",
  path: /:(generateContent|streamGenerateContent)$/,
  unmistakable: true,
  content: ["contents", "systemInstruction", "system_instruction"],
  read,
  countsAsItGoes: true,
  billed: (counts, parts) => billed(counts, latest(parts, "usageMetadata", "toolUsePromptTokenCount")),
};

const INTERACTIONS: Dialect = {
  api: "gemini-interactions",
  path: /\/interactions$/,
  accepts: (request) =>
    ("model" in request || "agent" in request) && ("input" in request || "previous_interaction_id" in request),
  modelOf: (request) => string(request.agent),
  content: ["input", "system_instruction"],
  read: readSteps,
  billed: (counts, parts) => billed(counts, latest(interactionsIn(parts), "usage", "total_tool_use_tokens")),
};

export const GEMINI: Dialect[] = [
  GENERATE,
  INTERACTIONS,
  {
    api: "gemini-embeddings",
    path: /:(embedContent|batchEmbedContents)$/,
    unmistakable: true,
    content: ["content", "requests"],
    read,
  },
  {
    api: "vertex-embeddings",
    path: /\/models\/[^/]*embedding[^/]*:predict$/,
    content: ["instances"],
    read: readPredictions,
  },
];

function read(parts: readonly unknown[]): ModelAnswer {
  const candidates = parts.flatMap((part) => firstChoice(at(part, "candidates")));
  const pieces = candidates.flatMap((candidate) => list(at(candidate, "content", "parts")));
  const count = (name: string): unknown => latest(parts, "usageMetadata", name);
  return {
    answeringModel: string(latest(parts, "modelVersion")),
    responseId: string(latest(parts, "responseId")),
    usage: usage({
      input: count("promptTokenCount"),
      output: count("candidatesTokenCount"),
      total: count("totalTokenCount"),
      cachedInput: count("cachedContentTokenCount"),
      reasoning: count("thoughtsTokenCount"),
    }),
    text: joined(pieces.filter((piece) => at(piece, "thought") !== true).map((piece) => at(piece, "text"))),
    toolCalls: toolCalls(callsIn(pieces)),
    finishReason: string(latest(candidates, "finishReason") ?? latest(parts, "promptFeedback", "blockReason")),
  };
}

/** Gemini counts thoughts apart from the output, and tool results apart from the input. */
function billed(counts: Usage, fromTools: unknown): Billed {
  return { ...counts, input: sum([counts.input, fromTools]), output: sum([counts.output, counts.reasoning]) };
}

export function readGenerated(response: unknown): Charge {
  return chargesFor(GENERATE, [response])[0];
}

export function readInteraction(parts: readonly unknown[]): Charge {
  return chargesFor(INTERACTIONS, parts)[0];
}

function interactionsIn(parts: readonly unknown[]): unknown[] {
  return parts.map((part) => at(part, "interaction") ?? part);
}

function readSteps(parts: readonly unknown[]): ModelAnswer {
  const states = interactionsIn(parts);
  const events = parts.filter((part) => at(part, "index") !== undefined);
  const streamed = groupsBy(events, (event) => at(event, "index")).map((group) => {
    const step = latest(group, "step");
    const deltas = group.map((event) => at(event, "delta"));
    const given = joined(deltas.map((delta) => at(delta, "arguments"))) ?? at(step, "arguments");
    return { ...Object(step), content: [...list(at(step, "content")), ...deltas], arguments: given };
  });
  const steps = streamed.length > 0 ? streamed : list(latest(states, "steps"));
  const outputs = steps.filter((step) => at(step, "type") === "model_output");
  const calls = steps.filter((step) => string(at(step, "type"))?.endsWith("_call"));
  const count = (name: string): unknown => latest(states, "usage", name);
  return {
    answeringModel: string(latest(states, "model")),
    responseId: string(latest(states, "id")),
    usage: usage({
      input: count("total_input_tokens"),
      output: count("total_output_tokens"),
      total: count("total_tokens"),
      cachedInput: count("total_cached_tokens"),
      reasoning: count("total_thought_tokens"),
    }),
    text: joined(outputs.flatMap((step) => list(at(step, "content"))).map((piece) => at(piece, "text"))),
    toolCalls: toolCalls(calls.map((call) => ({ name: at(call, "type"), ...Object(call) }))),
    finishReason: string(latest(states, "status")),
  };
}

/** Vertex gives a token count for each embedded text. */
function readPredictions(parts: readonly unknown[]): ModelAnswer {
  const counts = list(latest(parts, "predictions")).map((each) => at(each, "embeddings", "statistics", "token_count"));
  return { usage: usage({ input: sum(counts) }) };
}

/** A `functionCall` without a name continues the previous call. */
function callsIn(pieces: unknown[]): { name: unknown; arguments: unknown }[] {
  const calls: { name: unknown; arguments: unknown }[] = [];
  for (const piece of pieces) {
    const [call, code, tool] = ["functionCall", "executableCode", "toolCall"].map((kind) => at(piece, kind));
    if (code) calls.push({ name: "executableCode", arguments: code });
    if (tool) calls.push({ name: at(tool, "toolType"), arguments: at(tool, "args") });
    if (string(at(call, "name"))) calls.push({ name: at(call, "name"), arguments: at(call, "args") });
    const open = calls.at(-1);
    for (const partial of list(at(call, "partialArgs"))) {
      if (open) open.arguments = withPartial(open.arguments, stepsOf(string(at(partial, "jsonPath")) ?? ""), partial);
    }
  }
  return calls;
}

const MOST_STEPS = 100;

/** `$.items[0]['a b']` gives `"items"`, `0` and `"a b"`. */
function stepsOf(jsonPath: string): (string | number)[] {
  const steps = jsonPath.matchAll(/\.([^.[]+)|\[(\d+)\]|\[(['"])(.*?)\3\]/g);
  return Array.from(steps, ([, name, index, , quoted]) => name ?? quoted ?? Number(index)).slice(0, MOST_STEPS);
}

/** A copy of `value` with a streamed argument set at the given path. Pieces of a string are appended. */
function withPartial(value: unknown, [step, ...rest]: (string | number)[], partial: unknown): unknown {
  if (step === undefined) {
    const text = at(partial, "stringValue");
    if (typeof text === "string") return (string(value) ?? "") + text;
    return at(partial, "numberValue") ?? at(partial, "boolValue") ?? null;
  }
  if (typeof step === "string") return { ...Object(value), [step]: withPartial(at(value, step), rest, partial) };
  const items = list(value);
  return items.toSpliced(step, 1, withPartial(items[step], rest, partial));
}
