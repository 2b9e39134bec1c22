import { type Answer, type Dialect, toolCalls, usage, withCacheInInput } from "./dialect.js";
import { at, groupsBy, joined, latest, list, string } from "./json.js";

export const BEDROCK_CONVERSE: Dialect[] = [
  {
    api: "bedrock-converse",
    path: /\/model\/.+\/converse(-stream)?$/,
    content: ["messages", "system", "promptVariables"],
    read: readConverse,
    billed: withCacheInInput,
  },
];

export function readConverse(parts: readonly unknown[]): Answer {
  const blocks = [...list(latest(parts, "output", "message", "content")), ...streamedBlocks(parts)];
  const uses = blocks.flatMap((block) => at(block, "toolUse") ?? []);
  const count = (name: string): unknown => latest(parts, "usage", name);
  return {
    // Only a prompt router says which model it chose.
    answeringModel: string(latest(parts, "trace", "promptRouter", "invokedModelId")),
    usage: usage({
      input: count("inputTokens"),
      output: count("outputTokens"),
      total: count("totalTokens"),
      cachedInput: count("cacheReadInputTokens") ?? count("cacheReadInputTokenCount"),
      cacheWrite: count("cacheWriteInputTokens") ?? count("cacheWriteInputTokenCount"),
    }),
    text: joined(
      blocks
        .flatMap((block) => [block, ...list(at(block, "citationsContent", "content"))])
        .map((block) => at(block, "text")),
    ),
    toolCalls: toolCalls(uses.map((use) => ({ name: at(use, "name"), arguments: at(use, "input") }))),
    finishReason: string(latest(parts, "stopReason")),
  };
}

function streamedBlocks(events: readonly unknown[]): unknown[] {
  return groupsBy(events, (event) => at(event, "contentBlockIndex")).map((group) => {
    const deltas = (...path: string[]): string | undefined => joined(group.map((event) => at(event, "delta", ...path)));
    const name = latest(group, "start", "toolUse", "name");
    return name === undefined ? { text: deltas("text") } : { toolUse: { name, input: deltas("toolUse", "input") } };
  });
}
