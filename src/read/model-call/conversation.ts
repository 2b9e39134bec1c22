// Reads a model call as a conversation. The vendors' JSON shapes do not clash, so one reader serves them all.
import { isPlainObject } from "../../util/index.js";
import type { ParsedCall } from "./call.js";
import { asText, at, list, parseJson, string } from "./json.js";

/** One piece of a message. `other` is a piece that is not text, such as an image, and `text` is then its type. */
export interface MessagePart {
  /** `system`, `user`, `assistant` or `tool`, whatever the vendor calls those. Any other role is kept unchanged. */
  role: string;
  kind: "text" | "tool-call" | "tool-result" | "other";
  text: string;
  /** The tool's name, where the request gives it. */
  tool?: string;
  /** Ties a tool's result to its call, where the request gives it. */
  callId?: string;
}

type Piece = Omit<MessagePart, "role"> & { id?: unknown };

const ROLES = new Map([
  ["developer", "system"],
  ["model", "assistant"],
  ["function", "tool"],
  // Cohere's first API.
  ["SYSTEM", "system"],
  ["USER", "user"],
  ["CHATBOT", "assistant"],
]);

/** What a request says to the model, in order. Nothing for a call that is no conversation, such as an embedding. */
export function requestMessageParts({ api }: ParsedCall, request: Record<string, unknown> = {}): MessagePart[] {
  if (/embeddings|transcriptions|rerank|batch/.test(api)) return [];
  const system =
    request.system ??
    request.instructions ??
    request.systemInstruction ??
    request.system_instruction ??
    request.preamble;
  const history =
    request.messages ?? request.contents ?? request.input ?? request.prompt ?? request.inputText ?? request.message;
  const documents = list(request.documents).map((document) => ({ role: "document", content: asText(document) }));
  const messages = [
    { role: "system", content: at(system, "parts") ?? system },
    ...documents,
    ...list(request.chat_history).map((turn) => ({ role: at(turn, "role"), content: at(turn, "message") })),
    ...[history ?? []].flat(),
  ];
  return partsOfMessages(messages);
}

export function partsOfMessages(messages: unknown[]): MessagePart[] {
  const tools = new Map<unknown, string | undefined>();
  return messages.flatMap((message) =>
    // Each piece is copied once and then added to, since an agent's every request repeats its whole history.
    piecesOfMessage(message).map(({ id, ...piece }): MessagePart => {
      const part = piece as MessagePart;
      if (typeof id === "string") part.callId = id;
      if (part.kind === "tool-call" && id !== undefined) tools.set(id, part.tool);
      part.role = part.kind === "tool-result" ? "tool" : part.kind === "tool-call" ? "assistant" : roleOf(message);
      if (part.kind === "tool-result") part.tool ??= tools.get(id);
      return part;
    }),
  );
}

export function replyMessageParts({ text, toolCalls = [] }: ParsedCall): MessagePart[] {
  const calls = toolCalls.map(({ name, arguments: given }) => toolCall(name, given));
  return [...piecesOf(text), ...calls].map(({ id: _, ...piece }) => ({ ...piece, role: "assistant" }));
}

function roleOf(message: unknown): string {
  const type = at(message, "type");
  // A reference stands for an item that the vendor has stored, and does not say whose that was.
  if (type === "item_reference") return "reference";
  const role = string(at(message, "role")) ?? (type === "reasoning" ? "assistant" : "user");
  return ROLES.get(role) ?? role;
}

function piecesOfMessage(message: unknown): Piece[] {
  const content = at(message, "content") ?? at(message, "parts");
  if (roleOf(message) === "tool" && at(message, "parts") === undefined) {
    return [toolResult(at(message, "name") ?? at(message, "tool_name"), content, at(message, "tool_call_id"))];
  }
  // The Responses API has tool calls and their results between its messages.
  if (content === undefined && at(message, "role") === undefined) return piecesOf(message);
  const legacy = at(message, "function_call");
  const calls = [...list(at(message, "tool_calls")), ...(legacy ? [{ function: legacy }] : [])].map((call) => {
    const called = at(call, "function") ?? at(call, "custom");
    return toolCall(at(called, "name"), at(called, "arguments") ?? at(called, "input"), at(call, "id"));
  });
  return [...piecesOf(content), ...calls];
}

function piecesOf(block: unknown): Piece[] {
  if (Array.isArray(block)) return block.flatMap(piecesOf);
  if (block == null || block === "") return [];
  if (!isPlainObject(block)) return [{ kind: "text", text: asText(block) }];
  if (typeof block.text === "string") return piecesOf(block.text);
  const type = string(block.type) ?? Object.keys(block)[0] ?? "";
  const call =
    block.functionCall ?? block.function_call ?? block.toolUse ?? (/(tool_use|[_-]call)$/.test(type) && block);
  if (call) {
    const given = at(call, "arguments") ?? at(call, "input") ?? at(call, "args") ?? at(call, "action");
    return [
      toolCall(
        at(call, "name") ?? at(call, "toolName") ?? type,
        given,
        at(call, "call_id") ?? at(call, "toolUseId") ?? at(call, "id"),
      ),
    ];
  }
  const isResult = /(tool_result|_call_output)$/.test(type);
  const result = block.functionResponse ?? block.function_response ?? block.toolResult ?? (isResult && block);
  if (!result) return [{ kind: "other", text: type }];
  const content = at(result, "content") ?? at(result, "output") ?? at(result, "response");
  const id = at(result, "tool_use_id") ?? at(result, "call_id") ?? at(result, "toolUseId");
  return [toolResult(at(result, "name"), content, id)];
}

function toolCall(name: unknown, given: unknown, id?: unknown): Piece {
  // Normalises the JSON, since clients parse a call's arguments and send them back with other spacing.
  const text = asText(typeof given === "string" ? (parseJson(given) ?? given) : given);
  return { kind: "tool-call", tool: string(name), text, id };
}

function toolResult(name: unknown, content: unknown, id: unknown): Piece {
  const blocks = Array.isArray(content) ? content : [content];
  const text = blocks.map((block) => asText(string(at(block, "text")) ?? at(block, "json") ?? block)).join("\n");
  return { kind: "tool-result", tool: string(name), text, id };
}
