// The real clients, each as "ask this of the vendor at that origin, and give the answer's text".
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { GoogleGenAI } from "@google/genai";
import { ChatOpenAI } from "@langchain/openai";
import { Pinecone } from "@pinecone-database/pinecone";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { generateText, streamText } from "ai";
import axios from "axios";
import { Ollama } from "ollama";
import OpenAI from "openai";
import type { Protocol } from "../../support/msw-server.js";

export const NODE = Number.parseInt(process.versions.node, 10);

// The newest releases need Node 22, and the older Qdrant client does not work on Node 26.
export const { QdrantClient } = await import(NODE >= 22 ? "qdrant-1.20" : "@qdrant/js-client-rest");
const OpenAI7 = NODE >= 22 ? (await import("openai-7")).default : undefined;

export interface Client {
  name: string;
  transport: "undici" | "node:http" | "node:http2";
  /** What its vendor must speak, if not HTTP/1.1. */
  protocol?: Protocol;
  ask(origin: string, key: string, prompt: string): Promise<string>;
}

export const chat = (prompt: string) => ({ model: "stand-in", messages: [{ role: "user" as const, content: prompt }] });
export const converse = (text: string) => ({
  modelId: "stand-in",
  messages: [{ role: "user" as const, content: [{ text }] }],
});

export const openai = (origin: string, apiKey: string, Class = OpenAI) =>
  new Class({ baseURL: `${origin}/v1`, apiKey });
export const anthropic = (baseURL: string, apiKey: string) => new Anthropic({ baseURL, apiKey });
export const aiModel = (origin: string, apiKey: string) =>
  createOpenAI({ baseURL: `${origin}/v1`, apiKey }).chat("stand-in");
export const langchain = (origin: string, apiKey: string) =>
  new ChatOpenAI({ model: "stand-in", apiKey, configuration: { baseURL: `${origin}/v1` } });
export const gemini = (baseUrl: string, apiKey: string) => new GoogleGenAI({ apiKey, httpOptions: { baseUrl } }).models;
export const ollama = (host: string, key: string) => new Ollama({ host, headers: { Authorization: `Bearer ${key}` } });
export const qdrant = (url: string, apiKey: string) => new QdrantClient({ url, apiKey, checkCompatibility: false });
export const bedrock = (endpoint: string, sessionToken: string, options = {}) =>
  new BedrockRuntimeClient({
    endpoint,
    region: "us-east-1",
    defaultsMode: "standard",
    credentials: { accessKeyId: "stand-in", secretAccessKey: "stand-in", sessionToken },
    ...options,
  });

export async function searchQdrant(client, prompt: string) {
  const { points } = await client.query("docs", {
    query: [1],
    filter: { must: [{ key: "q", match: { value: prompt } }] },
  });
  return points[0].payload.text;
}

export async function joined<T>(items: AsyncIterable<T>, textOf: (item: T) => unknown) {
  let text = "";
  for await (const item of items) text += textOf(item) ?? "";
  return text;
}

export const openaiDelta = (chunk) => chunk.choices[0]?.delta.content;
export const bedrockDelta = (event) => event.contentBlockDelta?.delta.text;

const fetching = (name: string, ask: Client["ask"]): Client => ({ name, transport: "undici", ask });

const openaiClients = (name: string, Class) => [
  fetching(name, async (origin, key, prompt) => {
    return (await openai(origin, key, Class).chat.completions.create(chat(prompt))).choices[0].message.content;
  }),
  fetching(`${name}, streamed`, async (origin, key, prompt) =>
    joined(await openai(origin, key, Class).chat.completions.create({ ...chat(prompt), stream: true }), openaiDelta),
  ),
];

const askAxios = (adapter: string) => async (origin: string, key: string, prompt: string) => {
  const options = { adapter, proxy: false as const, headers: { Authorization: `Bearer ${key}` } };
  return (await axios.post(`${origin}/v1/chat/completions`, chat(prompt), options)).data.choices[0].message.content;
};

const askBedrock = (options: () => object) => async (origin: string, key: string, prompt: string) =>
  (await bedrock(origin, key, options()).send(new ConverseCommand(converse(prompt)))).output.message.content[0].text;

export const CLIENTS: Client[] = [
  ...openaiClients("openai 6", OpenAI),
  ...(OpenAI7 ? openaiClients("openai 7", OpenAI7) : []),
  fetching("Anthropic", async (origin, key, prompt) => {
    return (await anthropic(origin, key).messages.create({ ...chat(prompt), max_tokens: 9 })).content[0].text;
  }),
  fetching("Anthropic, streamed", (origin, key, prompt) =>
    anthropic(origin, key)
      .messages.stream({ ...chat(prompt), max_tokens: 9 })
      .finalText(),
  ),
  fetching("AI SDK", async (origin, key, prompt) => (await generateText({ model: aiModel(origin, key), prompt })).text),
  fetching("AI SDK, streamed", async (origin, key, prompt) => {
    const { fullStream } = streamText({ model: aiModel(origin, key), prompt, onError() {} });
    return joined(fullStream, (part) => {
      if (part.type === "error") throw part.error;
      return part.type === "text-delta" ? part.text : "";
    });
  }),
  fetching("LangChain", async (origin, key, prompt) => (await langchain(origin, key).invoke(prompt)).text),
  fetching("LangChain, streamed", async (origin, key, prompt) =>
    joined(await langchain(origin, key).stream(prompt), (chunk) => chunk.text),
  ),
  fetching("Gemini", async (origin, key, contents) => {
    return (await gemini(origin, key).generateContent({ model: "stand-in", contents })).text;
  }),
  fetching("Gemini, streamed", async (origin, key, contents) =>
    joined(await gemini(origin, key).generateContentStream({ model: "stand-in", contents }), (chunk) => chunk.text),
  ),
  fetching("ollama", async (origin, key, prompt) => (await ollama(origin, key).chat(chat(prompt))).message.content),
  fetching("ollama, streamed", async (origin, key, prompt) =>
    joined(await ollama(origin, key).chat({ ...chat(prompt), stream: true }), (part) => part.message.content),
  ),
  fetching("Qdrant", (origin, key, prompt) => searchQdrant(qdrant(origin, key), prompt)),
  fetching("Pinecone", async (host, apiKey, prompt) => {
    const index = new Pinecone({ apiKey, controllerHostUrl: host }).index({ host });
    return (await index.query({ vector: [1], topK: 1, filter: { prompt } })).matches[0].metadata.text as string;
  }),
  fetching("axios on fetch", askAxios("fetch")),
  { name: "axios", transport: "node:http", ask: askAxios("http") },
  { name: "Bedrock", transport: "node:http2", protocol: "h2c", ask: askBedrock(() => ({})) },
  {
    name: "Bedrock, streamed",
    transport: "node:http2",
    protocol: "h2c",
    ask: async (origin, key, prompt) =>
      joined((await bedrock(origin, key).send(new ConverseStreamCommand(converse(prompt)))).stream, bedrockDelta),
  },
  {
    name: "Bedrock on HTTP/1.1",
    transport: "node:http",
    ask: askBedrock(() => ({ requestHandler: new NodeHttpHandler() })),
  },
];
