// Whether a live request is a recorded one, and if not, how they differ.

import { type Change, changesBetween, compareValues } from "../../diff/index.js";
import { digestBytes, type Field, fieldValue } from "../../format/index.js";
import { cutText, learnFromFields, mayNameCredential, Secrets } from "../../redact/index.js";
import type { Caller } from "./callers.js";
import { bodyPattern, markedPattern, maskLike, matchesPattern, type Pattern, unmarked } from "./pattern.js";
import type { RecordedExchange } from "./recorded.js";
import { asText, decodedIfPossible, fingerprintOf, inMemberOrder, mayBeJson } from "./request-body.js";

export interface OutgoingHead {
  method: string;
  url: string;
  fields: Field[];
  caller?: Caller;
}

/** A request that the replayed code made. */
export interface LiveRequest extends OutgoingHead {
  /** Decompressed, and held as a Latin-1 string. */
  body: string;
  /** Of the body as it was sent. */
  digest: string;
  /** Its `fingerprintOf`, once that was needed. */
  fingerprint?: string;
}

/** Headers that are not compared: they depend on the connection, clock, client version, account or tracer. */
export const VOLATILE_HEADERS = new RegExp(
  `^(${[
    ":.*|host|connection|keep-alive|te|expect|proxy-.*|transfer-encoding|content-(length|encoding|md5|digest)",
    "accept-(encoding|language)|sec-fetch-.*|.*user-agent|x-stainless-.*|x-goog-api-client|amz-sdk-.*",
    "(x-amz-|x-ms-)?date|x-amz-content-sha256|.*idempotency-key|.*(request|correlation)-?id",
    "grpc-(timeout|accept-encoding|previous-rpc-attempts)|x-elastic-client-meta|x-server-timeout|x-goog-user-project",
    "x-amz-(checksum-.*|sdk-checksum-algorithm|decoded-content-length|trailer|te)",
    "openai-(organization|project)|traceparent|tracestate|baggage|b3|x-b3-.*|.*-trace(-id|-context)?|x-datadog-.*|newrelic",
  ].join("|")})$`,
);

function comparedHeaders(fields: Field[]): Map<string, string> {
  const names = fields.map(([name]) => name.toLowerCase());
  const compared = names.filter((name) => !VOLATILE_HEADERS.test(name) && !mayNameCredential(name));
  const value = (name: string): string => String(fieldValue({ fields }, name)).replace(/;\s*boundary=[^;]*/i, "");
  return new Map(compared.map((name) => [name, value(name)]));
}

export function liveRequest(head: OutgoingHead, body: Uint8Array): LiveRequest {
  // Learn the request's secrets, so that they can be cut from whatever the report shows of it.
  learnFromFields({ secrets: new Secrets() }, head.fields, "request");
  const decoded = decodedIfPossible(body, fieldValue(head, "content-encoding"));
  const { pieces } = bodyPattern(decoded, fieldValue(head, "content-type") ?? "");
  return { ...head, body: pieces.join(""), digest: digestBytes(body) };
}

const LOOPBACK = /^(https?:\/\/)(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(?=[/?]|$)/i;
const DEFAULT_PORT = /^(http:\/\/[^/?]*):80(?=[/?]|$)|^(https:\/\/[^/?]*):443(?=[/?]|$)/;

/** A server on this machine gets a new port at each start, so all loopback addresses count as equal. */
function comparedUrl(url: string): string {
  return url.replace(LOOPBACK, "$1localhost").replace(DEFAULT_PORT, "$1$2");
}

const endpointOf = (url: string): string => comparedUrl(url).replace(/\?.*/s, "");

/** A URL for display. The query is dropped, since it may hold a secret. */
export function withoutQuery(url: string): string {
  return cutText(url.replace(/\?.*/s, ""));
}

/** Query parameters that are not compared: AWS's name for the operation, and the parts of a signature. */
const VOLATILE_PARAMETERS = /^(x-id|x-(amz|goog)-(algorithm|date|expires|signedheaders|content-sha256))$/i;

/** The `name=value` pairs of a URL's query that are compared, by name. The values of one name keep their order. */
function comparedParameters({ filter }: RecordedExchange, url: string): Field[] {
  const pairs = (/\?(.*)/s.exec(url)?.[1]?.split("&") ?? []).filter(Boolean);
  return pairs
    .map((pair): Field => (pair.includes("=") ? [pair.replace(/=.*/s, ""), pair.replace(/^[^=]*=/, "")] : ["", pair]))
    .filter(([name]) => !VOLATILE_PARAMETERS.test(name) && !filter.drops(["query", name]))
    .sort(([a], [b]) => Number(a > b) - Number(a < b));
}

function sameUrl(recorded: RecordedExchange, url: string): boolean {
  const inOrder = (whole: string): string =>
    `${endpointOf(whole)}?${comparedParameters(recorded, whole)
      .map((pair) => pair.join("="))
      .join("&")}`;
  return matchesPattern(markedPattern(inOrder(recorded.url)), inOrder(url));
}

/** The headers and query parameters of an equal request that may differ all the same, since the run has only stars. */
export function uncomparedValues(
  recorded: RecordedExchange,
  live: OutgoingHead,
): { headers: string[]; query: string[] } {
  const cuts = new Set(recorded.exchange.request.head_cuts?.map(({ reason }) => reason));
  // Stars that come back were in an answer from the run, such as a redirect. A known secret is a credential.
  const isUnknown = (sent = ""): boolean => !/^(\*|%2A)+$/i.test(sent) && cutText(sent) === sent;
  const headers = [...comparedHeaders(recorded.requestFields ?? []).keys()].filter(
    (name) =>
      cuts.has(`header:${name}`) && isUnknown(fieldValue(live, name)) && !recorded.filter.drops(["header", name]),
  );
  const query = comparedParameters(recorded, live.url)
    .filter(
      ([name, value]) =>
        cuts.has(/^[\w.[\]-]{1,64}$/.test(name) ? `query:${name}` : "query") &&
        !mayNameCredential(name) &&
        isUnknown(value),
    )
    .map(([name]) => name || "(unnamed)");
  return { headers, query: [...new Set(query)] };
}

export function sameEndpoint(recorded: RecordedExchange, live: OutgoingHead): boolean {
  return (
    recorded.exchange.method === live.method &&
    matchesPattern(markedPattern(endpointOf(recorded.url)), endpointOf(live.url))
  );
}

export function sameOrigin(recorded: RecordedExchange, live: LiveRequest): boolean {
  const origin = ({ url }: { url: string }): string | undefined => /^\w+:\/\/[^/?]*/.exec(comparedUrl(url))?.[0];
  return origin(recorded) === origin(live);
}

function differingHeaders({ requestFields, filter }: RecordedExchange, live: LiveRequest): Change[] {
  if (requestFields === undefined) return [];
  const [recorded, sent] = [comparedHeaders(requestFields), comparedHeaders(live.fields)];
  return [...new Set([...recorded.keys(), ...sent.keys()])].flatMap((name): Change[] => {
    const [before, after] = [recorded.get(name), sent.get(name)];
    if (before === after || /^[\0, ]+$/.test(before ?? "") || filter.drops(["header", name])) return [];
    const path = `header ${name}`;
    if (before === undefined) return [{ path, after: "(present)" }];
    if (after === undefined) return [{ path, before: unmarked(before) }];
    return matchesPattern(markedPattern(before), after)
      ? []
      : [{ path, before: unmarked(before), after: cutText(after) }];
  });
}

/** A character for private use, which carries a cut through parsing. */
const CUT = "\uf8ff";

function isSameJson({ pieces }: Pattern, body: string): boolean {
  if (!mayBeJson(body)) return false;
  const marked = pieces.map((piece, i) => (i % 2 === 0 ? asText(piece) : CUT.repeat(piece.length))).join("");
  return matchesPattern({ pieces: inMemberOrder(marked).split(new RegExp(`(${CUT}+)`)) }, inMemberOrder(asText(body)));
}

async function sameBody({ requestBody, filter }: RecordedExchange, live: LiveRequest): Promise<boolean> {
  if (requestBody === undefined || requestBody.digest === live.digest) return true;
  // A request that differs is compared with every unused one, and this way each of them is read only once.
  if (requestBody.fingerprint && !filter.hasRules) {
    live.fingerprint ??= fingerprintOf(live.body);
    return (await requestBody.fingerprint()) === live.fingerprint;
  }
  const pattern = await requestBody.read();
  if (matchesPattern(pattern, live.body) || isSameJson(pattern, live.body)) return true;
  if (!filter.hasRules) return false;
  const terms = { filter, hasCuts: pattern.pieces.length > 1 };
  const [before, after] = [pattern.pieces.join(""), live.body].map((body) => inMemberOrder(asText(body)));
  return compareValues("body", before, after, terms).changes.length === 0;
}

export async function isSameRequest(recorded: RecordedExchange, live: LiveRequest): Promise<boolean> {
  return (
    recorded.exchange.method === live.method &&
    sameUrl(recorded, live.url) &&
    differingHeaders(recorded, live).length === 0 &&
    sameBody(recorded, live)
  );
}

export async function requestChanges(recorded: RecordedExchange, live: LiveRequest): Promise<Change[]> {
  const { exchange, requestBody, filter } = recorded;
  const changes = changesBetween("method", exchange.method, live.method);
  if (!sameUrl(recorded, live.url)) {
    const kept = new Set(exchange.url.match(/(?<=[?&])[^=&]*=(?![^&]*\*)/g));
    const shown = live.url.replace(/(?<=[?&])([^=&]*=)([^&]*)/g, (pair, name: string, value: string) =>
      kept.has(name) ? pair : name + "*".repeat(value.length),
    );
    changes.push({ path: "url", before: exchange.url, after: cutText(shown) });
  }
  changes.push(...differingHeaders(recorded, live));
  if (requestBody && !(await sameBody(recorded, live))) {
    const pattern = await requestBody.read();
    const after = cutText(asText(maskLike(pattern, live.body)));
    changes.push(...compareValues("body", asText(pattern.pieces.join("")), after, { filter }).changes);
  }
  return changes;
}
