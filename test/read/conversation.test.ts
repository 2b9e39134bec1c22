import { expect, test } from "vitest";
import { replyMessageParts, requestMessageParts } from "../../src/read/model-call/conversation.js";

const call = (api: string, more = {}) => ({ api, streamed: false, parameters: {}, ...more }) as any;
const city = { city: "Oslo" };
const openAiCall = { id: "1", function: { name: "weather", arguments: '{ "city": "Oslo" }' } };
const openAiChat = (toolCall: object, system = "system") => ({
  messages: [
    { role: system, content: "Be brief." },
    { role: "user", content: [{ type: "text", text: "Rain?" }] },
    { role: "assistant", content: null, tool_calls: [toolCall] },
    { role: "tool", tool_call_id: "1", tool_name: "weather", content: '{"rain":true}' },
  ],
});

test.each(
  Object.entries({
    "openai-chat": openAiChat(openAiCall, "developer"),
    "ollama-chat": openAiChat({ function: { name: "weather", arguments: city } }),
    "openai-responses": {
      instructions: "Be brief.",
      input: [
        { type: "message", role: "user", content: [{ type: "input_text", text: "Rain?" }] },
        { type: "function_call", id: "fc", call_id: "1", name: "weather", arguments: JSON.stringify(city) },
        { type: "function_call_output", call_id: "1", output: '{"rain":true}' },
      ],
    },
    "anthropic-messages": {
      system: [{ type: "text", text: "Be brief." }],
      messages: [
        { role: "user", content: "Rain?" },
        { role: "assistant", content: [{ type: "tool_use", id: "1", name: "weather", input: city }] },
        {
          role: "user",
          content: [{ type: "tool_result", tool_use_id: "1", content: [{ type: "text", text: '{"rain":true}' }] }],
        },
      ],
    },
    "gemini-generate": {
      systemInstruction: { parts: [{ text: "Be brief." }] },
      contents: [
        { parts: [{ text: "Rain?" }] },
        { role: "model", parts: [{ functionCall: { name: "weather", args: city } }] },
        { role: "user", parts: [{ functionResponse: { name: "weather", response: { rain: true } } }] },
      ],
    },
    "bedrock-converse": {
      system: [{ text: "Be brief." }],
      messages: [
        { role: "user", content: [{ text: "Rain?" }] },
        { role: "assistant", content: [{ toolUse: { toolUseId: "1", name: "weather", input: city } }] },
        { role: "user", content: [{ toolResult: { toolUseId: "1", content: [{ json: { rain: true } }] } }] },
      ],
    },
  }),
)("%s reads as the same conversation", (api, request) => {
  const said = requestMessageParts(call(api), request);
  const callId = api === "gemini-generate" ? undefined : "1";
  const idOfCall = api === "ollama-chat" ? undefined : callId;
  expect(said).toEqual([
    { role: "system", kind: "text", text: "Be brief." },
    { role: "user", kind: "text", text: "Rain?" },
    { role: "assistant", kind: "tool-call", tool: "weather", text: '{"city":"Oslo"}', callId: idOfCall },
    { role: "tool", kind: "tool-result", tool: "weather", text: '{"rain":true}', callId },
  ]);
  expect(replyMessageParts(call(api, { toolCalls: [openAiCall.function] }))).toEqual([
    { ...said[2], callId: undefined },
  ]);
});

test("what is not text is named, a bare prompt is the user's, and an embedding says nothing", () => {
  const messages = [{ role: "user", content: [{ type: "image_url", image_url: { url: "data:" } }] }, null];
  expect(requestMessageParts(call("openai-chat"), { messages })).toEqual([
    { role: "user", kind: "other", text: "image_url" },
  ]);
  expect(requestMessageParts(call("ollama-generate"), { prompt: "Hi" })).toEqual([
    { role: "user", kind: "text", text: "Hi" },
  ]);
  expect(requestMessageParts(call("openai-embeddings"), { input: "Hi" })).toEqual([]);
});
