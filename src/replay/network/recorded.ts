// A run's exchanges, in the order in which they began.

import { isTelemetry, mayBeTelemetry } from "../../capture/index.js";
import type { IgnoreRules, StageFilter } from "../../diff/index.js";
import { type Exchange, type Field, fieldValue, LIMITS, parseHead } from "../../format/index.js";
import { bodyEntry, inStartingOrder, readEntry, type StoredRecord, type StoredRun } from "../../read/index.js";
import { type RecordedResponse, readResponse } from "./answer.js";
import { markCuts, unmarked } from "./pattern.js";
import { type RecordedBody, RequestBodies } from "./request-body.js";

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
  requestBody?: RecordedBody;
  /** The fields of a JSON request body that may differ. */
  filter: StageFilter;
  response?: RecordedResponse;
  /** Why its response cannot be served, which rules out a replay. */
  lacking?: "withheld" | "not-recorded";
}

export async function readExchanges(run: StoredRun, ignoreRules: IgnoreRules): Promise<RecordedExchange[]> {
  const all: RecordedExchange[] = [];
  const bodies = new RequestBodies(run);
  for (const stored of inStartingOrder(run.records)) {
    const filter = ignoreRules.filterFor(stored.record.stage.name);
    for (const exchange of stored.record.stagewire?.exchanges ?? []) {
      // CONNECT is always granted and never compared: the number of proxy tunnels depends on the pool, not the pipeline.
      if (exchange.method === "CONNECT" || exchange.telemetry) continue;
      const requestBody = await bodies.of(stored, exchange);
      // Releases up to 0.2.0 stored telemetry like any other request.
      const { fields } = parseHead(exchange.request);
      const start = mayBeTelemetry(exchange.url, fields) ? (await requestBody?.read())?.pieces[0] : undefined;
      if (!isTelemetry(exchange.url, fields, Buffer.from(start ?? "", "latin1")))
        all.push({ ...(await readExchange(run, stored, exchange, filter)), requestBody });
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
    url: withHost(
      exchange.url.replace(unmarked(target), () => target),
      fieldValue(head, "host"),
    ),
    requestFields: request.head_form === "wire" || exchange.response ? head.fields : undefined,
  };
  if (response === undefined) return recorded;
  const entry = bodyEntry(stored.record, response);
  if (response.no_body === "withheld") return { ...recorded, lacking: "withheld" };
  const cutShort = exchange.state === "complete" && entry?.partial !== undefined;
  if (response.no_body === "not-recorded" || cutShort || Number(entry?.bytes) > LIMITS.valueBytes) {
    return { ...recorded, lacking: "not-recorded" };
  }
  const body = entry ? await readEntry(run, stored, entry) : new Uint8Array();
  return {
    ...recorded,
    response: await readResponse(run, Number(exchange.status), response, body, entry?.cuts !== undefined),
  };
}

/** A server knows a request's URL by its `host` header, which may name another host than the one that was dialled. */
function withHost(url: string, host: string | undefined): string {
  return host ? url.replace(/(?<=^\w+:\/\/)[^/?]*/, () => host) : url;
}
