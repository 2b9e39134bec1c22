// Matches each live request to a recorded exchange, uses each exchange once, and reports what did not match.
import { stageOfNode } from "../../format/index.js";
import { cutText } from "../../redact/index.js";
import { type Deferred, deferred, groupBy } from "../../util/index.js";
import type { ReplayCode, ReplayRow } from "../report.js";
import type { Caller } from "./callers.js";
import { isSameRequest, type LiveRequest, requestChanges, sameEndpoint, withoutQuery } from "./match.js";
import type { RecordedExchange } from "./recorded.js";
import { sleep } from "./sleep.js";

/** How long an answer waits for the request whose answer came before it in the run. */
const TURN_MS = 250;
/** The longest pause that is kept between two answers. */
const GAP_MS = 25;

/** With `order`, a request that equals no recorded one still gets the next answer that its stage got in the run. */
export const MATCH_MODES = ["exact", "order"] as const;
type MatchMode = (typeof MATCH_MODES)[number];

export class Tape {
  /** `host:port` of every recorded exchange. */
  readonly addresses: ReadonlySet<string>;
  readonly hasHttp2: boolean;
  readonly #all: RecordedExchange[];
  readonly #match: MatchMode;
  /** The requests that matched nothing, and were answered by their order. */
  readonly #byOrder = new Map<RecordedExchange, LiveRequest>();
  readonly #unasked: Set<RecordedExchange>;
  readonly #byNode: Map<string | undefined, RecordedExchange[]>;
  readonly #turns = new Map<RecordedExchange, { after?: RecordedExchange; served: Deferred }>();
  readonly #unmatched = new Map<string, LiveRequest>();
  readonly #refusals = new Map<string, ReplayRow>();

  constructor(all: RecordedExchange[], match: MatchMode) {
    this.#match = match;
    this.#all = all;
    this.#unasked = new Set(all);
    this.addresses = new Set(all.map(({ exchange }) => addressOf(exchange.url)));
    this.hasHttp2 = all.some(({ exchange }) => exchange.response?.head.startsWith(":status"));
    let previous: RecordedExchange | undefined;
    for (const recorded of all.toSorted((a, b) => a.ended - b.ended)) {
      const overlapped = previous !== undefined && previous.ended > recorded.ended - recorded.duration;
      this.#turns.set(recorded, { after: overlapped ? previous : undefined, served: deferred() });
      previous = recorded;
    }
    this.#byNode = groupBy(all, ({ node }): string | undefined => node);
  }

  /** The exchange that answers a request, or else why none does. */
  take(live: LiveRequest): RecordedExchange | string {
    const fits = (recorded: RecordedExchange): boolean => isSameRequest(recorded, live);
    const expected = live.caller && this.#expectedFrom(live.caller);
    const equal =
      expected && this.#unasked.has(expected) && fits(expected)
        ? expected
        : this.#find(live.caller?.node, this.#unasked, fits);
    const found = equal ?? (this.#match === "order" ? this.#nextInOrder(live, expected) : undefined);
    if (found === undefined) {
      // A client's retries of a refused request are one finding.
      this.#unmatched.set([live.caller?.node, live.method, live.url, live.body].join(" "), live);
      return `${requestLine(live)}: the run holds no such request`;
    }
    if (found !== equal) this.#byOrder.set(found, live);
    this.#unasked.delete(found);
    return found;
  }

  /** The calling stage's next unused exchange. One with the same method and path is preferred. */
  #nextInOrder(live: LiveRequest, expected: RecordedExchange | undefined): RecordedExchange | undefined {
    const node = live.caller?.node;
    if (node === undefined) return undefined;
    const ofStage = this.#all.filter((recorded) => stageOfNode(recorded.node) === stageOfNode(node));
    const open = [...(expected ? [expected] : []), ...(this.#byNode.get(node) ?? []), ...ofStage].filter((recorded) =>
      this.#unasked.has(recorded),
    );
    return open.find((recorded) => sameEndpoint(recorded, live)) ?? open[0];
  }

  /** Exchanges that overlapped finish in their recorded order, so that a race has the same winner. */
  async waitForTurn(recorded: RecordedExchange): Promise<void> {
    const turn = this.#turns.get(recorded);
    const before = turn?.after;
    if (before) {
      const served = this.#turns.get(before)?.served.promise;
      await Promise.race([served, sleep(TURN_MS, { ref: false })]);
      if (!this.#unasked.has(before)) await served;
      if (recorded.ended > before.ended) await sleep(Math.min(recorded.ended - before.ended, GAP_MS));
    }
    turn?.served.resolve();
  }

  noteRefusal(what: string, subject?: string): void {
    const stub =
      subject === undefined
        ? "the stage that needs it with --stub STAGE"
        : `its stage with --stub ${stageOfNode(subject)}`;
    const detail = `${cutText(what)} was refused. To give the recorded result instead, replace ${stub}`;
    this.#refusals.set(what, { result: "FAIL", name: "connection", code: "connection-refused", detail, subject });
  }

  /** One row for each recorded exchange, then one for each thing attempted that the run does not hold. */
  rows(): ReplayRow[] {
    const unasked = new Set(this.#unasked);
    const nearMisses = new Map<RecordedExchange, LiveRequest>();
    const strays: ReplayRow[] = [];
    for (const live of this.#unmatched.values()) {
      const nearest =
        this.#find(live.caller?.node, unasked, (recorded) => sameEndpoint(recorded, live)) ??
        this.#byNode.get(live.caller?.node)?.find((recorded) => unasked.has(recorded));
      if (nearest && unasked.delete(nearest)) nearMisses.set(nearest, live);
      else
        strays.push(exchangeRow("request-not-recorded", live.caller?.node, `${requestLine(live)} ${strayNote(live)}`));
    }
    const rows = this.#all.map((recorded) => {
      const live = this.#byOrder.get(recorded);
      if (live) return { ...differingRow(recorded, live, "and was answered by its order"), answered: true as const };
      const nearMiss = nearMisses.get(recorded);
      return nearMiss ? differingRow(recorded, nearMiss, "and was not sent") : rowOf(recorded, unasked.has(recorded));
    });
    return [...rows, ...strays, ...this.#refusals.values()];
  }

  /** The exchange that the same node made at the same point of the run. */
  #expectedFrom({ node, transport, ordinal }: Caller): RecordedExchange | undefined {
    const own = this.#byNode.get(node) ?? [];
    const alike = own.filter(({ exchange }) => exchange.transport === transport);
    // undici's HTTP/2 requests are noted as those of node:http2.
    return (alike.length > 0 ? alike : own)[ordinal];
  }

  /** The earliest exchange that fits. Looks in the calling node, then in other calls of its stage, then everywhere. */
  #find(
    node: string | undefined,
    among: Set<RecordedExchange>,
    fits: (recorded: RecordedExchange) => boolean,
  ): RecordedExchange | undefined {
    const sameStage = (recorded: RecordedExchange): boolean => stageOfNode(recorded.node) === stageOfNode(node ?? "");
    const own = this.#byNode.get(node)?.find((recorded) => among.has(recorded) && fits(recorded));
    return own ?? [...among].filter(sameStage).find(fits) ?? [...among].find(fits);
  }
}

function addressOf(url: string): string {
  const { hostname, port, protocol } = URL.parse(url) ?? {};
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

function strayNote({ caller }: LiveRequest): string {
  return `is not in the run and was not sent${caller?.node === undefined ? "; only calls inside a stage are recorded" : ""}`;
}

export function requestLine({ method, url }: { method: string; url: string }): string {
  return `${method} ${withoutQuery(url)}`;
}

function exchangeRow(code: ReplayCode, subject: string | undefined, detail: string): ReplayRow {
  return { result: "FAIL", name: "exchange", code, subject, detail };
}

function differingRow(recorded: RecordedExchange, live: LiveRequest, fate: string): ReplayRow {
  const detail = `${requestLine(recorded.exchange)} differs from the recorded request ${fate}`;
  return { ...exchangeRow("request-differs", recorded.node, detail), changes: requestChanges(recorded, live) };
}

function rowOf({ node: subject, exchange, requestBody }: RecordedExchange, unasked: boolean): ReplayRow {
  const call = requestLine(exchange);
  if (unasked) return exchangeRow("request-not-made", subject, `${call} was recorded, but never asked for`);
  const answer = [exchange.status, exchange.state === "complete" ? "" : `(${exchange.state}: ${exchange.reason})`];
  const caveat = requestBody === undefined && exchange.response ? "; the request's body is not in the run" : "";
  return { result: "PASS", name: "exchange", subject, detail: `${call} ${answer.filter(Boolean).join(" ")}${caveat}` };
}
