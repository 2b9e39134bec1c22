// Whether a live request is a recorded one, and if not, how they differ.

import { type Change, changesBetween, compareValues } from "../../diff/index.js";
import { type Field, fieldValue } from "../../format/index.js";
import { cutText, learnFromFields, mayNameCredential, Secrets } from "../../redact/index.js";
import type { Caller } from "./callers.js";
import { bodyPattern, markedPattern, maskLike, matchesPattern, unmarked } from "./pattern.js";
import { decodedIfPossible, type RecordedExchange } from "./recorded.js";

export interface OutgoingHead {
  method: string;
  url: string;
  fields: Field[];
  caller?: Caller;
}

/** A request that the replayed code made. Its body is decompressed, and held as a Latin-1 string. */
export type LiveRequest = OutgoingHead & { body: string };

/** Headers that are not compared: they depend on the connection, clock, client version, account or tracer. */
export const VOLATILE_HEADERS = new RegExp(
  `^(${[
    ":.*|host|connection|keep-alive|te|expect|proxy-.*|transfer-encoding|content-(length|encoding|md5|digest)",
    "accept-(encoding|language)|sec-fetch-.*|.*user-agent|x-stainless-.*|x-goog-api-client|amz-sdk-.*",
    "(x-amz-|x-ms-)?date|x-amz-content-sha256|.*idempotency-key|.*(request|correlation)-?id",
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
  return { ...head, body: bodyPattern(decoded, fieldValue(head, "content-type") ?? "").pieces.join("") };
}

const LOOPBACK = /^(https?:\/\/)(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(?=[/?]|$)/i;
const DEFAULT_PORT = /^(http:\/\/[^/?]*):80(?=[/?]|$)|^(https:\/\/[^/?]*):443(?=[/?]|$)/;

/** A server on this machine gets a new port at each start, so all loopback addresses count as equal. */
function comparedUrl(url: string): string {
  return url.replace(LOOPBACK, "$1localhost").replace(DEFAULT_PORT, "$1$2");
}

/** A URL for display. The query is dropped, since it may hold a secret. */
export function withoutQuery(url: string): string {
  return cutText(url.replace(/\?.*/s, ""));
}

function sameUrl(recorded: RecordedExchange, url: string): boolean {
  return matchesPattern(markedPattern(comparedUrl(recorded.url)), comparedUrl(url));
}

export function sameEndpoint(recorded: RecordedExchange, live: LiveRequest): boolean {
  const path = ({ url }: { url: string }): string => comparedUrl(url).replace(/\?.*/s, "");
  return recorded.exchange.method === live.method && matchesPattern(markedPattern(path(recorded)), path(live));
}

function differingHeaders({ requestFields }: RecordedExchange, live: LiveRequest): Change[] {
  if (requestFields === undefined) return [];
  const [recorded, sent] = [comparedHeaders(requestFields), comparedHeaders(live.fields)];
  return [...new Set([...recorded.keys(), ...sent.keys()])].flatMap((name): Change[] => {
    const [before, after] = [recorded.get(name), sent.get(name)];
    if (before === after || /^[\0, ]+$/.test(before ?? "")) return [];
    const path = `header ${name}`;
    if (before === undefined) return [{ path, after: "(present)" }];
    if (after === undefined) return [{ path, before: unmarked(before) }];
    return matchesPattern(markedPattern(before), after)
      ? []
      : [{ path, before: unmarked(before), after: cutText(after) }];
  });
}

const asText = (bytes: string): string => Buffer.from(bytes, "latin1").toString();

function sameBody({ requestBody, filter }: RecordedExchange, live: LiveRequest): boolean {
  if (requestBody === undefined || matchesPattern(requestBody, live.body)) return true;
  if (!filter.hasRules) return false;
  const terms = { filter, hasCuts: requestBody.pieces.length > 1 };
  return compareValues("body", asText(requestBody.pieces.join("")), asText(live.body), terms).changes.length === 0;
}

export function isSameRequest(recorded: RecordedExchange, live: LiveRequest): boolean {
  return (
    recorded.exchange.method === live.method &&
    sameUrl(recorded, live.url) &&
    differingHeaders(recorded, live).length === 0 &&
    sameBody(recorded, live)
  );
}

export function requestChanges(recorded: RecordedExchange, live: LiveRequest): Change[] {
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
  if (requestBody && !sameBody(recorded, live)) {
    const after = cutText(asText(maskLike(requestBody, live.body)));
    changes.push(...compareValues("body", asText(requestBody.pieces.join("")), after, { filter }).changes);
  }
  return changes;
}
