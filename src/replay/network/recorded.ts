// A run's exchanges, read into memory in the order in which they began.

import { isTelemetry } from "../../capture/index.js";
import type { IgnoreRules, StageFilter } from "../../diff/index.js";
import {
  decodeContent,
  type Exchange,
  type Field,
  fieldValue,
  LIMITS,
  type Message,
  parseHead,
} from "../../format/index.js";
import {
  bodyEntry,
  codingOf,
  inStartingOrder,
  readEntry,
  readKept,
  type StoredRecord,
  type StoredRun,
} from "../../read/index.js";
import { bodyPattern, markCuts, type Pattern, unmarked } from "./pattern.js";

export interface RecordedExchange {
  node: string;
  exchange: Exchange;
  /** In milliseconds. An exchange that never ended lasts as long as its stage. */
  ended: number;
  duration: number;
  /** Here and in `requestFields`, each cut byte is a NUL: see `markCuts`. */
  url: string;
  /** Absent if no head was sent. */
  requestFields?: Field[];
  /** Absent if the run does not hold it. */
  requestBody?: Pattern;
  /** The fields of a JSON request body that may differ. */
  filter: StageFilter;
  response?: RecordedResponse;
  /** Why its response cannot be served, which rules out a replay. */
  lacking?: "withheld" | "not-recorded";
}

export interface RecordedResponse {
  status: number;
  /** Without hop-by-hop headers. */
  fields: Field[];
  trailers: Field[];
  body: Uint8Array;
  /** Present if the exact bytes that came over the socket can be rebuilt. */
  wire?: { head: string; framing?: Uint8Array };
}

export async function readExchanges(run: StoredRun, ignoreRules: IgnoreRules): Promise<RecordedExchange[]> {
  const all: RecordedExchange[] = [];
  for (const stored of inStartingOrder(run.records)) {
    const filter = ignoreRules.filterFor(stored.record.stage.name);
    for (const exchange of stored.record.stagewire?.exchanges ?? []) {
      // CONNECT is always granted and never compared: the number of proxy tunnels depends on the pool, not the pipeline.
      if (exchange.method === "CONNECT" || exchange.telemetry) continue;
      const recorded = await readExchange(run, stored, exchange, filter);
      // Releases up to 0.2.0 stored telemetry like any other request.
      if (!isTelemetry(exchange.url, Buffer.from(recorded.requestBody?.pieces[0] ?? "", "latin1"))) all.push(recorded);
    }
  }
  return all.sort((a, b) => Date.parse(a.exchange.started) - Date.parse(b.exchange.started));
}

async function readExchange(
  run: StoredRun,
  stored: StoredRecord,
  exchange: Exchange,
  filter: StageFilter,
): Promise<RecordedExchange> {
  const { request, response } = exchange;
  const ended = Date.parse(exchange.ended ?? stored.record.time.ended);
  const head = parseHead({ ...request, head: markCuts(request) });
  const target = head.startLine?.split(" ")[1] ?? fieldValue(head, ":path") ?? "";
  const recorded: RecordedExchange = {
    node: stored.node,
    exchange,
    filter,
    ended,
    duration: ended - Date.parse(exchange.started),
    url: exchange.url.replace(unmarked(target), () => target),
    requestFields: request.head_form === "wire" || exchange.response ? head.fields : undefined,
    requestBody: await readRequestBody(run, stored, exchange),
  };
  if (response === undefined) return recorded;
  const entry = bodyEntry(stored.record, response);
  if (response.no_body === "withheld") return { ...recorded, lacking: "withheld" };
  const cutShort = exchange.state === "complete" && entry?.partial !== undefined;
  if (response.no_body === "not-recorded" || cutShort || Number(entry?.bytes) > LIMITS.valueBytes) {
    return { ...recorded, lacking: "not-recorded" };
  }
  const body = entry ? await readEntry(run, stored, entry) : new Uint8Array();
  return { ...recorded, response: await readResponse(run, Number(exchange.status), response, body) };
}

async function readRequestBody(run: StoredRun, stored: StoredRecord, exchange: Exchange): Promise<Pattern | undefined> {
  const { request, state } = exchange;
  const entry = bodyEntry(stored.record, request);
  if (entry === undefined) return request.no_body === "empty" && state !== "failed" ? { pieces: [""] } : undefined;
  if (Number(entry.bytes) > LIMITS.valueBytes) return undefined;
  const body = decodedIfPossible(await readEntry(run, stored, entry), codingOf(request));
  return { ...bodyPattern(body, entry.media_type, entry.cuts), open: entry.partial !== undefined };
}

export function decodedIfPossible(body: Uint8Array, contentEncoding: string | undefined): Uint8Array {
  try {
    return decodeContent(body, contentEncoding);
  } catch {
    return body;
  }
}

const HOP_BY_HOP = /^(:|(connection|keep-alive|proxy-connection|transfer-encoding|upgrade|te|http2-settings)$)/i;
const CODING_HEADERS = /^content-(encoding|length)$/i;

async function readResponse(
  run: StoredRun,
  status: number,
  message: Message,
  body: Uint8Array,
): Promise<RecordedResponse> {
  const { head, head_form, decoded, inexact } = message;
  const framing = message.framing && (await readKept(run.reader, message.framing));
  const holds = ([name]: Field): boolean => !HOP_BY_HOP.test(name) && !(decoded && CODING_HEADERS.test(name));
  return {
    status,
    fields: parseHead(message).fields.filter(holds),
    trailers: parseHead({ head: message.trailers ?? "", head_form: "decoded-fields" }).fields,
    body,
    wire: head_form === "wire" && !decoded && inexact === undefined ? { head, framing } : undefined,
  };
}
