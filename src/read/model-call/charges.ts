// What one exchange adds to a bill: a model call, news of a job, or what looks like a call to an API that we cannot read.
import type { Exchange } from "../../format/index.js";
import { parseReply, parseRequest } from "./body.js";
import { fieldOf, modelIn, pathOf, type ReadBody, readCall } from "./call.js";
import type { Charge } from "./dialect.js";
import { JOB_ROUTES } from "./jobs.js";
import { at, string } from "./json.js";

/** `isWhole` says whether the response was recorded to its end. */
export async function readCharges(exchange: Exchange, readBody: ReadBody, isWhole: boolean): Promise<Charge[]> {
  const reading = await readCall(exchange, readBody);
  if (reading) return reading.charges;
  const path = pathOf(exchange);
  const route = JOB_ROUTES.find((each) => each.path.test(path));
  if (route && exchange.status === "200" && (exchange.method === "GET" || path.endsWith("cancel"))) {
    const { parts } = parseReply(await readBody(exchange.response));
    return route.read({ id: route.path.exec(path)?.[1] ?? "", parts, isWhole });
  }
  return route ? [] : unknownCall(exchange, readBody);
}

const VENDOR_HOST =
  /^(api\.(openai\.com|anthropic\.com|cohere\.(com|ai)|mistral\.ai|groq\.com|x\.ai|deepseek\.com|voyageai\.com|together\.(xyz|ai)|perplexity\.ai)|openrouter\.ai|ai-gateway\.vercel\.sh|.*\.openai\.azure\.com|.*(generativelanguage|aiplatform)\.googleapis\.com|bedrock(-agent)?-runtime\..*)$/;
/** These may name a model or go to a vendor, but they run no model that is billed. */
const FREE_PATH =
  /(count.?tokens|compute.?tokens|input_tokens|tokenize|moderations|cancel|\/traces\/ingest|\/api\/(show|pull|push|create)|\/(assistants|conversations|threads))$|\/(files|uploads?|vector_stores)(\/|$)/i;

async function unknownCall(exchange: Exchange, readBody: ReadBody): Promise<Charge[]> {
  const { hostname, searchParams } = new URL(exchange.url);
  const path = pathOf(exchange);
  const isVendor = VENDOR_HOST.test(hostname);
  // A WebSocket, such as a realtime session.
  if (exchange.status === "101") {
    const model = searchParams.get("model") ?? undefined;
    return isVendor || model ? [{ api: "unknown", requestedModel: model }] : [];
  }
  if (exchange.method !== "POST" || FREE_PATH.test(path)) return [];
  const request = await parseRequest(await readBody(exchange.request), fieldOf(exchange.request, ["content-type"]));
  const inPath = /:\w+$|\/invoke/.test(path) ? modelIn(path) : undefined;
  const model = string(request?.model ?? request?.model_id ?? request?.modelId) ?? inPath;
  const looksLikeOne =
    isVendor || model !== undefined || parseReply(await readBody(exchange.response)).parts.some(countsTokens);
  return looksLikeOne ? [{ api: "unknown", requestedModel: model }] : [];
}

function countsTokens(part: unknown): boolean {
  const counts = at(part, "usage") ?? at(part, "usageMetadata");
  return Object.keys(Object(counts)).some((name) => /token/i.test(name));
}
