// The times and ids that vendors put into every answer. A field counts only in an object of its vendor's shape, so an
// `id` or a `created` of the application's own is always compared.

import type { StageFilter } from "./ignore.js";

export type Data = Record<string, unknown>;

interface VendorShape {
  name: string;
  fits(data: Data): boolean;
  /** `a.b` is a field of the member `a`. */
  fields: string[];
}

const is = (value: unknown, pattern: RegExp): boolean => typeof value === "string" && pattern.test(value);

const SHAPES: VendorShape[] = [
  {
    name: "OpenAI completion",
    fits: (data) => is(data.object, /^(chat\.completion(\.chunk)?|text_completion)$/) && Array.isArray(data.choices),
    fields: ["id", "created", "system_fingerprint", "obfuscation"],
  },
  {
    name: "OpenAI response",
    fits: (data) => data.object === "response" && Array.isArray(data.output),
    fields: ["id", "created_at", "completed_at"],
  },
  {
    name: "OpenAI response event",
    fits: (data) => is(data.type, /^response\./) && "sequence_number" in data,
    fields: ["item_id", "obfuscation"],
  },
  {
    name: "model message or tool call",
    fits: (data) =>
      is(data.type, /^(message|reasoning|function|function_call|tool_use|tool_call)$/) &&
      is(data.id, /^(msg|rs|fc|call|toolu)_/),
    fields: ["id", "call_id"],
  },
  {
    name: "tool result",
    fits: (data) => data.role === "tool" || is(data.type, /^(tool_result|function_call_output)$/),
    fields: ["tool_call_id", "tool_use_id", "call_id"],
  },
  {
    name: "Gemini response",
    fits: (data) => Array.isArray(data.candidates) && ("modelVersion" in data || "usageMetadata" in data),
    fields: ["responseId", "createTime", "sdkHttpResponse"],
  },
  {
    name: "Ollama response",
    fits: (data) => typeof data.model === "string" && (typeof data.done === "boolean" || "embeddings" in data),
    fields: ["created_at", "total_duration", "load_duration", "prompt_eval_duration", "eval_duration"],
  },
  {
    name: "AWS response",
    fits: (data) => typeof data.$metadata === "object" && "httpStatusCode" in Object(data.$metadata),
    fields: ["$metadata", "metrics.latencyMs"],
  },
  {
    name: "Qdrant response",
    fits: (data) => data.status === "ok" && "result" in data && typeof data.time === "number",
    fields: ["time"],
  },
  {
    name: "axios response",
    fits: (data) => typeof data.status === "number" && ["statusText", "config", "request"].every((key) => key in data),
    fields: ["duration", "headers", "config", "request"],
  },
  {
    name: "AI SDK response",
    fits: (data) => typeof data.modelId === "string" && "timestamp" in data && "id" in data,
    fields: ["id", "timestamp", "headers"],
  },
  {
    name: "AI SDK part",
    fits: (data) => is(data.type, /^(tool-(call|result|error|(input|output)-\w+)|(text|reasoning)-(start|delta|end))$/),
    fields: ["id", "toolCallId"],
  },
  {
    name: "LangChain message",
    fits: (data) => "content" in data && "response_metadata" in data && "additional_kwargs" in data,
    fields: ["id"],
  },
];

/** Notes each field that it drops in `filter`. */
export function withoutVendorFields(data: Data, filter: StageFilter): Data {
  const shape = SHAPES.find(({ fits }) => fits(data));
  if (shape === undefined) return data;
  const kept = { ...data };
  for (const field of shape.fields) {
    const [key = "", inner] = field.split(".");
    if (!Object.hasOwn(inner === undefined ? kept : Object(kept[key]), inner ?? key)) continue;
    filter.note(field, shape.name);
    if (inner === undefined) delete kept[key];
    else kept[key] = Object.fromEntries(Object.entries(kept[key] as Data).filter(([name]) => name !== inner));
  }
  return kept;
}
