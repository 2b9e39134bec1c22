// Learns secrets from HTTP heads, trailers and URLs, and cuts them. Each is text with one character for each byte.
import type { Cut, Field, Span } from "../format/index.js";
import { cookieSecrets, sessionParts } from "./fields.js";
import { looksRandom } from "./looks.js";
import { isCredential, isDescriptive, namesCookies, secretParts } from "./names.js";
import { readOAuthCode } from "./oauth.js";
import { recognise } from "./recognise.js";
import type { Secrets } from "./secrets.js";
import { latin1, mask, mergeSpans, shift } from "./spans.js";
import { percentDecode } from "./spellings.js";
import { parameters, userPart } from "./url.js";

// The header and query values that a record keeps, which the TSDoc of `keep` lists too. Every other value is cut.
// Left out on purpose: whatever holds a digest of the body (etag, content-md5, content-digest, x-amz-checksum-*),
// since the body may have had a secret cut from it, and whatever names an account or a person.
const names = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

const HEADERS = names(`
  :authority :method :path :protocol :scheme :status
  accept accept-charset accept-encoding accept-language accept-ranges age allow alt-svc cache-control connection
  content-encoding content-language content-length content-location content-range content-type date expect expires
  host keep-alive last-modified location pragma range retry-after retry-after-ms sec-fetch-mode server
  strict-transport-security te trailer transfer-encoding upgrade user-agent vary via x-content-type-options
  request-id x-request-id apim-request-id x-ms-request-id x-amz-request-id x-amzn-requestid cf-ray cf-cache-status
  traceparent x-should-retry x-envoy-upstream-service-time
  openai-beta openai-model openai-processing-ms openai-version anthropic-beta anthropic-version
  x-goog-api-client x-pinecone-api-version x-ms-region ai-language-model-id ai-model-id
  amz-sdk-invocation-id amz-sdk-request x-amz-date x-amz-user-agent x-amzn-errortype grpc-encoding grpc-status
  x-elastic-product x-goog-upload-command x-goog-upload-header-content-length x-goog-upload-header-content-type
  x-goog-upload-offset x-goog-upload-protocol x-goog-upload-status x-goog-upload-url
`);
const HEADER_FAMILIES = /^(x-stainless-|(x-|anthropic-)?rate-?limit(-|$)|x-amzn-bedrock-.*(count|latency|type)$)/;
const QUERY = names("alt api-version api_version beta consistency format limit model offset order page stream wait");

/** What a run adds to the allow-lists, in lower case. */
type Keep = { headers: ReadonlySet<string>; query: ReadonlySet<string> };

/** What decides the cuts. */
export interface CutRules {
  readonly keep: Keep;
  readonly secrets: Secrets;
}

type SpanWithReason = Span & { reason: string };

interface CutText {
  text: string;
  cuts: Cut[];
}

const REQUEST_LINE = /^([\w-]+ )(\S+)/;
const FIELD = /^(:?[\w!#$%&'*+.^`|~-]+):[ \t]*/;

export type MessageSide = "request" | "response";

const URL_FIELDS = new Set([":path", "location", "content-location", "referer", "x-goog-upload-url"]);

/** Learns the credentials in headers, to cut them elsewhere too. "incoming" is a request to this process. */
export function learnFromFields(
  { secrets, keep }: { secrets: Secrets; keep?: Keep },
  fields: readonly Field[],
  side: MessageSide | "incoming",
): void {
  const learn = (value: string): void => (side === "request" ? secrets.send(value) : secrets.guess(value));
  for (const [spelled, value] of fields) {
    const name = spelled.toLowerCase();
    if (namesCookies(name)) {
      // Not new, even in `set-cookie`: the session may have been stored already.
      for (const part of sessionParts(value)) secrets.guess(part);
      for (const cookie of cookieSecrets(value).flatMap(({ guesses = [] }) => guesses)) {
        if (name === "set-cookie") secrets.guess(cookie, { isNew: true });
        else learn(cookie);
      }
    } else if (URL_FIELDS.has(name)) learnFromUrl(secrets, value);
    // A server names many things `key` or `token` that are no secret, so there the value must look secret too.
    else if (isCredential(name, value, side === "response" ? "field" : "header")) secretParts(value).forEach(learn);
    else if (side !== "response" && !keep?.headers.has(name) && mayBeKey(name, value))
      for (const part of secretParts(value)) secrets.guess(part);
  }
}

/** Headers that name a request, a thing or a version of it. Their values are random, and are no secret. */
const IDENTIFYING_HEADER =
  /^(if-|sec-|cf-|x-forwarded-|x-b3-|x-amz-|x-vercel-|next-)|(^|-)(b3|baggage|trace\w*|span|idempotency|correlation|request|nonce|etag|md5|checksum|ip|org|organi[sz]ation|project|tenant|account|workspace|customer|document|conversation|thread|run|delivery|commit|model|deployment|cursor)(-|$)|id$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** A request's header whose name says nothing, and whose value looks like a key. The head has it cut in any case. */
function mayBeKey(name: string, value: string): boolean {
  if (HEADERS.has(name) || HEADER_FAMILIES.test(name) || isDescriptive(name) || IDENTIFYING_HEADER.test(name))
    return false;
  return /^(?:\w+ )?[\w+/=.~-]{16,}$/.test(value) && !UUID.test(value) && secretParts(value).some(looksRandom);
}

export function learnFromUrl(secrets: Secrets, url: string): void {
  const user = userPart(url);
  if (user) {
    const [name = "", ...password] = url.slice(user.start, user.end).split(":");
    secrets.guess(percentDecode(password.join(":") || name));
  }
  for (const { name, value, start, end } of parameters(url)) {
    if (name === "code") secrets.learn(readOAuthCode(url, start));
    if (!isCredential(name, value, "query")) continue;
    for (const part of [...secretParts(value), url.slice(start, end)]) secrets.guess(part);
  }
}

/** Cuts one or more heads, each closed by a blank line. */
export function cutHead(head: string, hasStartLines: boolean, { keep, secrets }: CutRules): CutText {
  return overwrite(head, spansInHead(head, hasStartLines, keep), secrets);
}

/** Cuts the size lines of a chunked body, with any trailers from `trailersAt` on. */
export function cutFraming(framing: string, trailersAt: number, { keep, secrets }: CutRules): CutText {
  const spans = shift(spansInHead(framing.slice(trailersAt), false, keep), trailersAt);
  // Sizes alone hold no secret, even if a short secret or a run's pattern happens to match them.
  return /^[\da-f\r\n]*$/i.test(framing) ? { text: framing, cuts: [] } : overwrite(framing, spans, secrets);
}

export function cutUrl(url: string, { keep, secrets }: CutRules): string {
  return overwrite(url, spansInUrl(url, keep), secrets).text;
}

function spansInHead(head: string, hasStartLines: boolean, keep: Keep): SpanWithReason[] {
  const spans: SpanWithReason[] = [];
  let atStart = hasStartLines;
  let offset = 0;
  for (const ended of head.split("\n")) {
    const line = ended.endsWith("\r") ? ended.slice(0, -1) : ended;
    if (line !== "") spans.push(...shift(atStart ? spansInStartLine(line, keep) : spansInField(line, keep), offset));
    atStart = hasStartLines && line === "";
    offset += ended.length + 1;
  }
  return spans;
}

function spansInStartLine(line: string, keep: Keep): SpanWithReason[] {
  if (line.startsWith("HTTP/")) return [];
  const [, method, target] = REQUEST_LINE.exec(line) ?? [];
  return method && target ? shift(spansInUrl(target, keep), method.length) : [];
}

function spansInField(line: string, keep: Keep): SpanWithReason[] {
  const match = FIELD.exec(line);
  // A folded or malformed line has no name to judge it by.
  if (!match) return [{ start: 0, end: line.length, reason: "header" }];
  const name = (match[1] as string).toLowerCase();
  const start = match[0].length;
  const value = line.slice(start);
  if (value === "") return [];
  const kept = keep.headers.has(name)
    ? !isCredential(name, value, "header")
    : HEADERS.has(name) || HEADER_FAMILIES.test(name);
  if (!kept) return [{ start, end: line.length, reason: `header:${name}` }];
  return URL_FIELDS.has(name) ? shift(spansInUrl(value, keep), start) : [];
}

function spansInUrl(url: string, keep: Keep): SpanWithReason[] {
  const user = userPart(url);
  const spans = user ? [{ ...user, reason: "url:user" }] : [];
  for (const { name, value, start, end } of parameters(url)) {
    const key = (name || value).toLowerCase();
    if ((QUERY.has(key) || keep.query.has(key)) && !isCredential(name, value, "query")) continue;
    spans.push({ start, end, reason: /^[\w.[\]-]{1,64}$/.test(name) ? `query:${name}` : "query" });
  }
  return spans;
}

/** Overwrites the spans, and every secret besides. */
function overwrite(text: string, spans: SpanWithReason[], secrets: Secrets): CutText {
  const bytes = Buffer.from(text, "latin1");
  // Values that are cut anyway are masked first: `learnFromFields` has already judged them, by their names.
  const known = mergeSpans([
    ...secrets.findKnown(bytes),
    ...secrets.learn(recognise(latin1(mask(bytes, spans)))),
  ]).filter((secret) => !spans.some(({ start, end }) => start <= secret.start && secret.end <= end));
  if (spans.length + known.length === 0) return { text, cuts: [] };
  // A cut's reason quotes the header's or parameter's name, which may itself be the secret.
  const named = known.length === 0 ? spans : spans.map((span) => withoutSecretName(span, known));
  const all = [...named, ...known.map((span) => ({ ...span, reason: "secret" }))].sort((a, b) => a.start - b.start);
  const cuts: Cut[] = [];
  let covered = 0;
  for (const { start, end, reason } of all) {
    if (end > covered) cuts.push({ start: String(Math.max(start, covered)), end: String(end), reason });
    bytes.fill("*", start, end);
    covered = Math.max(covered, end);
  }
  return { text: bytes.toString("latin1"), cuts };
}

function withoutSecretName(span: SpanWithReason, known: Span[]): SpanWithReason {
  const touched = known.some(({ start, end }) => start < span.start && end > span.start - span.reason.length);
  return touched ? { ...span, reason: span.reason.replace(/:.*/, "") } : span;
}
