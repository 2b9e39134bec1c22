// Ollama's own API. Its routes under /v1 speak OpenAI's.
import { type Dialect, type ModelAnswer, toolCalls, usage } from "./dialect.js";
import { at, joined, latest, list, string } from "./json.js";

export const OLLAMA: Dialect[] = [
  { api: "ollama-chat", path: /\/api\/chat$/, content: ["messages"], read },
  {
    api: "ollama-generate",
    path: /\/api\/generate$/,
    content: ["prompt", "suffix", "system", "images", "context"],
    read,
  },
  { api: "ollama-embeddings", path: /\/api\/embed(dings)?$/, content: ["input", "prompt"], read },
];

function read(parts: readonly unknown[]): ModelAnswer {
  const calls = parts.flatMap((part) => list(at(part, "message", "tool_calls"))).map((call) => at(call, "function"));
  return {
    answeringModel: string(latest(parts, "model")),
    usage: usage({ input: latest(parts, "prompt_eval_count"), output: latest(parts, "eval_count") }),
    text: joined(parts.map((part) => at(part, "message", "content") ?? at(part, "response"))),
    toolCalls: toolCalls(calls),
    finishReason: string(latest(parts, "done_reason")),
  };
}
