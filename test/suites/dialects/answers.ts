// Each answer has its vendor's own type, so a member that the vendor renames, or a count that it adds, fails `tsc`.
import type {
  EmbeddingModelV4Result,
  LanguageModelV4GenerateResult,
  LanguageModelV4Text,
  LanguageModelV4Usage,
} from "@ai-sdk/provider";
import type Anthropic from "@anthropic-ai/sdk";
import type { ConverseResponse, TokenUsage } from "@aws-sdk/client-bedrock-runtime";
import type { GenerateContentResponse, GenerateContentResponseUsageMetadata, Interactions } from "@google/genai";
import type { ChatCompletionChunk as GroqChunk } from "groq-sdk/resources/chat/completions";
import type { ChatResponse as OllamaChat } from "ollama";
import type OpenAI from "openai";
import type * as Voyage from "voyageai/serialization";
// These two SDKs rename members, and only their serializers have the names that are sent.
import type * as Cohere from "./node_modules/cohere-ai/serialization/index.js";

type Some<T> = T extends object ? { [Name in keyof T]?: Some<T[Name]> } : T;
type AllCounts<T> = Some<T> & { [Name in keyof T as NonNullable<T[Name]> extends number ? Name : never]-?: number };
const answer = <T>(value: Some<T>) => value;
const counts = <T>(value: AllCounts<T>) => value;

const responseUsage = counts<OpenAI.Responses.ResponseUsage>({
  input_tokens: 100,
  output_tokens: 30,
  total_tokens: 130,
  input_tokens_details: { cached_tokens: 40 },
  output_tokens_details: { reasoning_tokens: 20 },
});
const chatUsage = counts<OpenAI.CompletionUsage>({
  prompt_tokens: 100,
  completion_tokens: 30,
  total_tokens: 130,
  prompt_tokens_details: { cached_tokens: 40 },
});
const claudeUsage = counts<Anthropic.Beta.BetaUsage>({
  input_tokens: 50,
  output_tokens: 30,
  cache_read_input_tokens: 40,
  cache_creation_input_tokens: 10,
});
const interactionUsage = counts<NonNullable<Interactions.Interaction["usage"]>>({
  initial_input_tokens: 60,
  total_input_tokens: 90,
  total_tool_use_tokens: 10,
  total_cached_tokens: 40,
  total_output_tokens: 10,
  total_thought_tokens: 20,
  total_tokens: 130,
});
const billedUnits = { input_tokens: 100, output_tokens: 30 };
const cohereChat = answer<Cohere.NonStreamedChatResponse.Raw>({ text: "Hi", meta: { billed_units: billedUnits } });
const USUAL = { input: 100, cachedInput: 40, output: 30 };
const UNCACHED = { ...USUAL, cachedInput: 0 };

interface Case {
  /** A path that follows `GET ` is fetched. The others get a POST. */
  path: string;
  /** A list is a stream of events. */
  reply: unknown;
  total: object;
  text?: string;
}

export const CASES: Record<string, Case> = {
  "OpenAI's chat": {
    path: "/v1/chat/completions",
    reply: answer<OpenAI.ChatCompletion>({ usage: chatUsage }),
    total: USUAL,
  },
  "OpenAI's completions": {
    path: "/v1/completions",
    reply: answer<OpenAI.Completion>({ usage: chatUsage }),
    total: USUAL,
  },
  "OpenAI's responses": {
    path: "/v1/responses",
    reply: answer<OpenAI.Responses.Response>({ usage: responseUsage }),
    total: USUAL,
  },
  "OpenAI's compaction": {
    path: "/v1/responses/compact",
    reply: answer<OpenAI.Responses.CompactedResponse>({ usage: responseUsage }),
    total: USUAL,
  },
  "OpenAI's background stream, resumed": {
    path: "GET /v1/responses/resp_1?stream=true",
    reply: [
      answer<OpenAI.Responses.ResponseCompletedEvent>({
        type: "response.completed",
        response: { background: true, status: "completed", usage: responseUsage },
      }),
    ],
    total: USUAL,
  },
  "OpenAI's batch": {
    path: "GET /v1/batches/b",
    reply: answer<OpenAI.Batch>({ object: "batch", status: "expired", output_file_id: "f", usage: responseUsage }),
    total: USUAL,
  },
  "OpenAI's embeddings": {
    path: "/v1/embeddings",
    reply: answer<OpenAI.CreateEmbeddingResponse>({ usage: { prompt_tokens: 9, total_tokens: 9 } }),
    total: { input: 9 },
  },
  "OpenAI's images": {
    path: "/v1/images/edits",
    reply: answer<OpenAI.ImagesResponse>({ usage: billedUnits }),
    total: UNCACHED,
  },
  "OpenAI's image stream": {
    path: "/v1/images/generations",
    reply: [answer<OpenAI.ImageGenCompletedEvent>({ usage: billedUnits })],
    total: UNCACHED,
  },
  "OpenAI's transcriptions": {
    path: "/v1/audio/transcriptions",
    reply: answer<OpenAI.Audio.Transcription>({ usage: { type: "tokens", ...billedUnits } }),
    total: UNCACHED,
  },
  "Anthropic's messages": {
    path: "/v1/messages",
    reply: answer<Anthropic.Beta.BetaMessage>({ usage: claudeUsage }),
    total: { ...USUAL, cacheWrite: 10 },
  },
  "Anthropic's compaction and advisor": {
    path: "/v1/messages",
    reply: [
      answer<Anthropic.Beta.BetaRawMessageDeltaEvent>({
        delta: { stop_reason: "end_turn" },
        usage: {
          ...billedUnits,
          iterations: [
            { type: "compaction", input_tokens: 1000, cache_read_input_tokens: 5, output_tokens: 1 },
            { type: "advisor_message", model: "advisor", input_tokens: 2000, output_tokens: 2 },
            { type: "message", ...billedUnits },
          ],
        },
      }),
    ],
    total: { calls: 2, input: 3105, cachedInput: 5, output: 33 },
  },
  "Anthropic's fallback": {
    path: "/v1/messages",
    reply: answer<Anthropic.Beta.BetaMessage>({
      usage: {
        ...billedUnits,
        iterations: [
          { type: "message", model: "first", input_tokens: 100, output_tokens: 4 },
          { type: "fallback_message", model: "second", ...billedUnits },
        ],
      },
    }),
    total: { calls: 2, input: 200, output: 34 },
  },
  "Anthropic's batch": {
    path: "GET /v1/messages/batches/b/results",
    reply: answer<Anthropic.Beta.Messages.BetaMessageBatchIndividualResponse>({
      result: { type: "succeeded", message: { usage: claudeUsage } },
    }),
    total: USUAL,
  },
  "Gemini's content": {
    path: "/v1beta/models/m:generateContent",
    reply: answer<GenerateContentResponse>({
      usageMetadata: counts<GenerateContentResponseUsageMetadata>({
        initialPromptTokenCount: 60,
        promptTokenCount: 90,
        toolUsePromptTokenCount: 10,
        cachedContentTokenCount: 40,
        candidatesTokenCount: 10,
        thoughtsTokenCount: 20,
        totalTokenCount: 130,
      }),
    }),
    total: USUAL,
  },
  "Gemini's interaction": {
    path: "/v1beta/interactions",
    reply: answer<Interactions.Interaction>({
      usage: interactionUsage,
      steps: [{ type: "model_output", content: [{ type: "text", text: "Hi" }] }],
    }),
    total: USUAL,
    text: "Hi",
  },
  "Gemini's interaction as a stream": {
    path: "/v1beta/interactions",
    reply: answer<Interactions.InteractionSSEEvent[]>([
      { event_type: "step.start", index: 0, step: { type: "model_output" } },
      { event_type: "step.delta", index: 0, delta: { type: "text", text: "Hi" } },
      { event_type: "interaction.completed", interaction: { usage: interactionUsage } },
    ]),
    total: USUAL,
    text: "Hi",
  },
  "Gemini's interaction, fetched": {
    path: "GET /v1beta/interactions/i",
    reply: answer<Interactions.Interaction>({ status: "completed", usage: interactionUsage }),
    total: USUAL,
  },
  "Bedrock's converse": {
    path: "/model/m/converse",
    reply: answer<ConverseResponse>({
      usage: counts<TokenUsage>({
        inputTokens: 50,
        outputTokens: 30,
        totalTokens: 130,
        cacheReadInputTokens: 40,
        cacheWriteInputTokens: 10,
        cacheDetails: [{ ttl: "1h", inputTokens: 10 }],
      }),
    }),
    total: { ...USUAL, cacheWrite: 10 },
  },
  "Cohere's first chat": { path: "/v1/chat", reply: cohereChat, total: UNCACHED, text: "Hi" },
  "Cohere's first chat as a stream": {
    path: "/v1/chat",
    reply: [answer<Cohere.StreamedChatResponse.Raw>({ event_type: "stream-end", response: cohereChat })],
    total: UNCACHED,
    text: "Hi",
  },
  "Cohere's second chat": {
    path: "/v2/chat",
    reply: answer<Cohere.V2ChatResponse.Raw>({ usage: { tokens: { input_tokens: 999 }, billed_units: billedUnits } }),
    total: UNCACHED,
  },
  "Cohere's embeddings": {
    path: "/v2/embed",
    reply: answer<Cohere.EmbedByTypeResponse.Raw>({ meta: { billed_units: { input_tokens: 9 } } }),
    total: { input: 9 },
  },
  "Groq's stream": {
    path: "/openai/v1/chat/completions",
    reply: [answer<GroqChunk>({ choices: [{ index: 0, finish_reason: "stop" }], x_groq: { usage: chatUsage } })],
    total: USUAL,
  },
  "Voyage's embeddings": {
    path: "/v1/embeddings",
    reply: answer<Voyage.EmbedResponse.Raw>({ usage: { total_tokens: 9 } }),
    total: { input: 9 },
  },
  "Voyage's multimodal embeddings": {
    path: "/v1/multimodalembeddings",
    reply: answer<Voyage.MultimodalEmbedResponse.Raw>({ usage: { total_tokens: 9 } }),
    total: { input: 9 },
  },
  "Voyage's reranking": {
    path: "/v1/rerank",
    reply: answer<Voyage.RerankResponse.Raw>({ usage: { total_tokens: 9 } }),
    total: { input: 9 },
  },
  "Ollama's chat": {
    path: "/api/chat",
    reply: answer<OllamaChat>({ prompt_eval_count: 100, eval_count: 30 }),
    total: UNCACHED,
  },
  "the gateway's language model": {
    path: "/v4/ai/language-model",
    reply: answer<{ content: LanguageModelV4Text[]; usage: Omit<LanguageModelV4GenerateResult["usage"], "raw"> }>({
      content: [{ type: "text", text: "Hi" }],
      usage: {
        inputTokens: counts<LanguageModelV4Usage["inputTokens"]>({
          total: 100,
          noCache: 50,
          cacheRead: 40,
          cacheWrite: 10,
        }),
        outputTokens: counts<LanguageModelV4Usage["outputTokens"]>({ total: 30, text: 10, reasoning: 20 }),
      },
    }),
    total: { ...USUAL, cacheWrite: 10 },
    text: "Hi",
  },
  "the gateway's embedding model": {
    path: "/v4/ai/embedding-model",
    reply: answer<EmbeddingModelV4Result>({ usage: { tokens: 9 } }),
    total: { input: 9 },
  },
};
