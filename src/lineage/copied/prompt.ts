// The texts of a call to a model: each message with its role, and each tool call with its tool.
import { type ParsedCall, requestMessageParts } from "../../read/index.js";
import { isPlainObject } from "../../util/index.js";
import { type Leaf, leavesOf } from "./leaves.js";

interface Prompt {
  leaves: Leaf[];
  /** Why the model was given more than this. */
  unseen?: string;
}

export function promptLeaves(call: ParsedCall, request: Record<string, unknown> | undefined): Prompt {
  if (!request) return { leaves: [], unseen: "it cannot be read as a prompt" };
  if (call.api.includes("batch")) {
    const prompts = requestsIn(request).flatMap((each) => promptOfOtherApi(each)?.leaves ?? []);
    return prompts.length > 0 ? { leaves: prompts } : { leaves: [], unseen: "its prompts are in a file" };
  }
  const messages = messageLeaves(call, request);
  const unseen = Object(request.prompt).variables && "it fills in a prompt that the vendor keeps";
  return { leaves: [...messages, ...leavesOf(messages.length > 0 ? call.parameters : request)], unseen };
}

/** Reads a request to an API that is not known, if it has the shape of a known one. */
export function promptOfOtherApi(request: unknown, needs?: "names-model"): Prompt | undefined {
  if (!isPlainObject(request) || (needs && typeof request.model !== "string")) return undefined;
  const messages = messageLeaves({ api: "openai-chat", streamed: false, parameters: {} }, request);
  return messages.length > 0 ? { leaves: [...messages, ...leavesOf(request)] } : undefined;
}

function messageLeaves(call: ParsedCall, request: Record<string, unknown>): Leaf[] {
  return requestMessageParts(call, request).flatMap(({ kind, role, text }) =>
    kind === "other" ? [] : { text, role, path: "" },
  );
}

/** The requests of a batch. Anthropic calls each `params`, and Gemini `request`. */
function requestsIn(value: unknown, depth = 0): unknown[] {
  if (typeof value !== "object" || value === null || depth > 6) return [];
  return Object.entries(value).flatMap(([name, member]) =>
    name === "params" || name === "request" ? [member] : requestsIn(member, depth + 1),
  );
}

export function answerLeaves({ text, toolCalls = [] }: ParsedCall): Leaf[] {
  const calls = toolCalls.flatMap((call) => leavesOf(call.arguments).map((leaf) => ({ ...leaf, tool: call.name })));
  return [...calls, ...leavesOf(text)];
}
