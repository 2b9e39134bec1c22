// A STAND-IN for a model vendor, on loopback, so that the examples need no key. It is not a model: see extract.ts.
// It speaks real HTTP, in the shape of OpenAI's chat completions. Its token counts are counts of words.

import { generateKeyPairSync, type KeyPairKeyObjectResult, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { extractAnswer } from "./extract.ts";

export const STAND_IN_MODEL = "stand-in";

interface StandInOptions {
  /** The model that it claims to be, whichever was asked for. */
  answerAs?: string;
  /** The documents that `/v1/status` reports as withdrawn. */
  withdrawn?: string[];
}

interface Message {
  role: string;
  content: string | { text: string }[] | null;
}

interface ChatRequest {
  messages: Message[];
}

export type StandIn = Awaited<ReturnType<typeof startStandIn>>;

export async function startStandIn({ answerAs = STAND_IN_MODEL, withdrawn = [] }: StandInOptions = {}) {
  const keys = generateKeyPairSync("ed25519");
  const routes: Record<string, (body: unknown, response: ServerResponse) => unknown> = {
    "POST /v1/chat/completions": (body, response) => chat(body as ChatRequest, response, answerAs),
    "POST /v1/status": (body, response) => status(body as { documents: string[] }, response, withdrawn, keys),
  };
  const server = createServer(async (request, response) => {
    response.setHeader("server", "stagewire-stand-in").setHeader("x-request-id", `req_${randomUUID()}`);
    const route = routes[`${request.method} ${request.url}`];
    try {
      if (route) await route(await json(request), response);
      else send(response, 404, { error: { message: `The stand-in has no ${request.url}.` } });
    } catch (error) {
      send(response, 400, { error: { message: `The stand-in cannot read this request: ${(error as Error).message}` } });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
}

function send(response: ServerResponse, code: number, body: object) {
  const compress = /\bgzip\b/.test(response.req.headers["accept-encoding"] ?? "");
  response.writeHead(code, { "content-type": "application/json", ...(compress && { "content-encoding": "gzip" }) });
  response.end(compress ? gzipSync(JSON.stringify(body)) : JSON.stringify(body));
}

/** A registry of documents, which signs its answers. */
function status(
  { documents }: { documents: string[] },
  response: ServerResponse,
  withdrawn: string[],
  { publicKey, privateKey }: KeyPairKeyObjectResult,
) {
  const statuses = documents.map((path) => ({ path, status: withdrawn.includes(path) ? "withdrawn" : "current" }));
  const body = Buffer.from(JSON.stringify(statuses));
  response.setHeader("content-type", "application/json");
  response.setHeader("x-signature", sign(null, body, privateKey).toString("base64url"));
  response.setHeader("x-signer", publicKey.export({ format: "jwk" }).x!);
  response.end(body);
}

function chat({ messages }: ChatRequest, response: ServerResponse, model: string) {
  const prompt = messages.map(textOf).join("\n\n");
  const asked = textOf(messages.findLast(({ role }) => role === "user")!);
  const content = extractAnswer(/(?:^|\n)Question: (.*)$/.exec(asked)?.[1] ?? asked, prompt);
  const [prompt_tokens, completion_tokens] = [prompt, content].map((text) => text.match(/\S+/g)?.length ?? 0);
  send(response, 200, {
    id: `chatcmpl-${randomUUID()}`,
    created: Math.floor(Date.now() / 1000),
    model,
    object: "chat.completion",
    choices: [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }],
    usage: { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens },
  });
}

const textOf = ({ content }: Message) =>
  Array.isArray(content) ? content.map((part) => part.text).join("") : (content ?? "");
