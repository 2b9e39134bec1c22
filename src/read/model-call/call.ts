// One exchange as a call to a model: which API it speaks, and what was asked and answered.
import { type Exchange, fieldValue, type Message, parseHead } from "../../format/index.js";
import { ANTHROPIC } from "./anthropic.js";
import { BATCHES } from "./batches.js";
import { BEDROCK } from "./bedrock.js";
import { parseReply, parseRequest } from "./body.js";
import { COHERE } from "./cohere.js";
import {
  type Charge,
  chargesFor,
  type Dialect,
  type ModelAnswer,
  type ModelApi,
  type Usage,
  usage,
} from "./dialect.js";
import { GATEWAY } from "./gateway.js";
import { GEMINI } from "./gemini.js";
import { jobStartedBy } from "./jobs.js";
import { at, defined, last, latest, string } from "./json.js";
import { OLLAMA } from "./ollama.js";
import { OPENAI } from "./openai.js";

/** A member is absent where the stored bytes do not give it. */
export interface ParsedCall extends ModelAnswer {
  api: ModelApi;
  streamed: boolean;
  requestedModel?: string;
  /** The request's settings: all of its members but the model and the content. */
  parameters: Record<string, unknown>;
  /** From the response's head. */
  requestId?: string;
  /** The vendor's message, where it answered with an error. */
  error?: string;
}

/** Order matters: the first dialect that matches is used. */
export const DIALECTS: readonly Dialect[] = [
  ...OPENAI,
  ...ANTHROPIC,
  ...GEMINI,
  ...BEDROCK,
  ...COHERE,
  ...OLLAMA,
  ...BATCHES,
  ...GATEWAY,
];

const REQUEST_ID_FIELDS = ["x-request-id", "request-id", "apim-request-id", "x-amzn-requestid", "x-goog-request-id"];
// A model's name in a Bedrock path may contain a colon. In a Google path, a colon ends the name.
const MODEL_IN_PATH = /\/model\/(.+)\/(?:converse|invoke)|\/(?:models|deployments)\/([^/:]+)/;

export type ReadBody = (message?: Message) => Promise<Uint8Array | undefined>;

/** `undefined` for an exchange that is no model call. Bodies are read only if the path is a model API's. */
export async function readCall(
  exchange: Exchange,
  readBody: ReadBody,
): Promise<{ call: ParsedCall; charges: Charge[]; request?: Record<string, unknown> } | undefined> {
  const path = pathOf(exchange);
  const candidates = DIALECTS.filter((candidate) => candidate.path.test(path));
  if (exchange.method !== "POST" || candidates.length === 0) return undefined;
  const request = await parseRequest(await readBody(exchange.request), fieldOf(exchange.request, ["content-type"]));
  const modelInHead = ({ modelHeaders }: Dialect): string | undefined =>
    modelHeaders && fieldOf(exchange.request, modelHeaders);
  const dialect = candidates.find((each) => (each.modelHeaders ? modelInHead(each) : isCallTo(each, path, request)));
  if (dialect === undefined) return undefined;

  const { parts, streamed } = parseReply(await readBody(exchange.response));
  const isSetting = ([name]: [string, unknown]): boolean => name !== "model" && !dialect.content.includes(name);
  // Bedrock and Cohere give an error as a bare `message`.
  const refusal = Number(exchange.status) >= 400 ? string(latest(parts, "message")) : undefined;
  const answer = dialect.read(parts);
  const requestedModel =
    unlessCut(modelInHead(dialect)) ?? dialect.modelOf?.(request ?? {}) ?? string(request?.model) ?? modelIn(path);
  const call = defined({
    api: dialect.api,
    streamed: streamed ?? (request?.stream === true || /:stream|-stream$/.test(path)),
    requestedModel,
    parameters: Object.fromEntries(Object.entries(request ?? {}).filter(isSetting)),
    requestId: fieldOf(exchange.response, REQUEST_ID_FIELDS),
    ...answer,
    usage: usage({ ...usageInHead(dialect, exchange.response), ...answer.usage }),
    error: last(parts, errorMessage) ?? refusal,
  });
  const [own, ...consulted] = chargesFor(dialect, parts, call);
  const job = jobStartedBy(dialect, request, call.responseId);
  if (dialect.countsAsItGoes && call.streamed && own.billed && call.finishReason === undefined) {
    own.undercounted = "broke off before its final token counts";
  }
  return {
    call,
    request,
    charges: [{ ...own, requestedModel, ...job }, ...consulted],
  };
}

export function pathOf({ url }: Exchange): string {
  return new URL(url).pathname.replace(/\/$/, "");
}

/** Releases up to 0.2.0 overwrote the gateway's headers with asterisks. */
function unlessCut(value: string | undefined): string | undefined {
  return value?.startsWith("*") ? undefined : value;
}

function usageInHead({ usageHeaders = {} }: Dialect, response: Message | undefined): Usage {
  return Object.fromEntries(
    Object.entries(usageHeaders).map(([name, header]) => [name, Number(fieldOf(response, [header]))]),
  );
}

/** Other services have paths such as `/messages` too, so a readable request must also hold a prompt. */
function isCallTo(dialect: Dialect, path: string, request: Record<string, unknown> | undefined): boolean {
  const evident = dialect.unmistakable === true || MODEL_IN_PATH.test(path);
  if (request === undefined) return evident || /\/v1(beta)?\/|\/v2\/(chat|embed)$/.test(path);
  return (
    dialect.accepts?.(request) ?? ((evident || "model" in request) && dialect.content.some((name) => name in request))
  );
}

export function modelIn(path: string): string | undefined {
  const [, bedrock, other] = MODEL_IN_PATH.exec(path) ?? [];
  return bedrock?.replace(/%3A/gi, ":").replace(/%2F/gi, "/") ?? other;
}

/** The value of the first of these headers that the message has. */
export function fieldOf(message: Message | undefined, names: string[]): string | undefined {
  const head = message && parseHead(message);
  return head && names.map((name) => fieldValue(head, name)).find(Boolean);
}

function errorMessage(part: unknown): string | undefined {
  const error =
    at(part, "error") ??
    at(part, "response", "error") ??
    at(part, "x_groq", "error") ??
    (at(part, "type") === "error" ? part : undefined);
  return string(at(error, "message")) ?? string(error);
}
