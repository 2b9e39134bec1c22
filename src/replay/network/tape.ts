// Matches each live request to a recorded exchange, uses each exchange once, and reports what did not match.
import { OverflowBuffer } from "../../files/index.js";
import { digestBytes, stageOfNode } from "../../format/index.js";
import { cutText, latin1 } from "../../redact/index.js";
import { type Deferred, deferred, groupBy, messageOf } from "../../util/index.js";
import type { ReplayCode } from "../codes.js";
import type { ReplayRow } from "../report.js";
import type { Caller } from "./callers.js";
import {
  isSameRequest,
  type LiveRequest,
  type OutgoingHead,
  requestChanges,
  sameEndpoint,
  sameOrigin,
  uncomparedValues,
  withoutQuery,
} from "./match.js";
import type { RecordedExchange } from "./recorded.js";
import { MOST_HELD_BYTES } from "./request-body.js";
import { sleep } from "./sleep.js";

/** How long an answer waits for the request whose answer came before it in the run. */
const TURN_MS = 250;
/** The longest pause that is kept between two answers. */
const GAP_MS = 25;
/** How many unused exchanges are compared in full with a request that differs. */
const MAX_CANDIDATES = 32;

/** With `order`, a request that equals no recorded one still gets the next answer that its stage got in the run. */
export const MATCH_MODES = ["exact", "order"] as const;
/** With `nearest`, it gets the unused answer whose request is most like it. */
export type MatchMode = (typeof MATCH_MODES)[number] | "nearest";

/** A request that equals no recorded one. Its body lies between these offsets of the tape's `#bodies`. */
type Differing = Omit<LiveRequest, "body"> & { start: number; end: number; wasSent: boolean };

export class Tape {
  /** `host:port` of every recorded exchange. */
  readonly addresses: ReadonlySet<string>;
  readonly hasHttp2: boolean;
  readonly #all: RecordedExchange[];
  readonly match: MatchMode;
  readonly #liveOrigins: ReadonlySet<string>;
  /** Every request that was answered as an equal of the recorded one. */
  readonly #equal = new Map<RecordedExchange, OutgoingHead>();
  /** The requests that matched nothing, and took the place of a recorded one all the same. */
  readonly #replaced = new Map<RecordedExchange, Differing>();
  readonly #unasked: Set<RecordedExchange>;
  readonly #byNode: Map<string | undefined, RecordedExchange[]>;
  readonly #turns = new Map<RecordedExchange, { after?: RecordedExchange; served: Deferred }>();
  readonly #unmatched = new Map<string, Differing>();
  /** Differences are worked out last, when every secret to cut from them is known. */
  readonly #bodies = new OverflowBuffer("The replay", MOST_HELD_BYTES);
  #taking: Promise<unknown> = Promise.resolve();
  readonly #refusals = new Map<string, ReplayRow>();

  /** A request to one of `liveOrigins` that equals no recorded one is really sent. */
  constructor(all: RecordedExchange[], match: MatchMode, liveOrigins: readonly string[] = []) {
    this.match = match;
    this.#liveOrigins = new Set(liveOrigins.map((origin) => new URL(origin).origin));
    this.#all = all;
    this.#unasked = new Set(all);
    this.addresses = new Set(all.flatMap(({ exchange: { url, peer } }) => (peer ? [url, peer] : [url])).map(addressOf));
    this.hasHttp2 = all.some(({ exchange }) => exchange.response?.head.startsWith(":status"));
    let previous: RecordedExchange | undefined;
    for (const recorded of all.toSorted((a, b) => a.ended - b.ended)) {
      const overlapped = previous !== undefined && previous.ended > recorded.ended - recorded.duration;
      this.#turns.set(recorded, { after: overlapped ? previous : undefined, served: deferred() });
      previous = recorded;
    }
    this.#byNode = groupBy(all, ({ node }): string | undefined => node);
  }

  /** The exchange that answers a request, or `live` if it is to be sent. Requests take turns, so none is used twice. */
  take(live: LiveRequest): Promise<RecordedExchange | "live" | undefined> {
    const taken = this.#taking.then(() => this.#take(live));
    this.#taking = taken.catch(() => {});
    return taken;
  }

  async #take(live: LiveRequest): Promise<RecordedExchange | "live" | undefined> {
    const { body, ...head } = live;
    const expected = live.caller && this.#expectedFrom(live.caller);
    for (const recorded of this.#likeliestFirst(live.caller?.node, this.#unasked, expected)) {
      if (!(await isSameRequest(recorded, live))) continue;
      this.#equal.set(recorded, head);
      this.#unasked.delete(recorded);
      return recorded;
    }
    if (live.caller?.isOutside) return undefined;
    const wasSent = this.#liveOrigins.has(URL.parse(live.url)?.origin ?? "");
    const found =
      wasSent || this.match === "nearest"
        ? await this.#nearest(live)
        : this.match === "order"
          ? this.#nextInOrder(live, expected)
          : undefined;
    const start = this.#bodies.size;
    this.#bodies.append(Buffer.from(body, "latin1"));
    const differing = { ...head, start, end: this.#bodies.size, wasSent };
    if (found) {
      this.#replaced.set(found, differing);
      this.#unasked.delete(found);
      if (wasSent) this.#turns.get(found)?.served.resolve();
    } else {
      // A client's retries of a refused request are one finding.
      this.#unmatched.set([live.caller?.node, live.method, live.url, digestBytes(body)].join(" "), differing);
    }
    return wasSent ? "live" : found;
  }

  /** Of the unused exchanges with the same method and path, or else the same origin, the one that differs least. */
  async #nearest(live: LiveRequest): Promise<RecordedExchange | undefined> {
    const unused = [...this.#unasked];
    const alike = unused.filter((recorded) => sameEndpoint(recorded, live));
    const candidates = alike.length > 0 ? alike : unused.filter((recorded) => sameOrigin(recorded, live));
    if (candidates.length <= 1) return candidates[0];
    // Among equally near ones, the caller's own comes first, and then the earliest.
    const isOwn = ({ node }: RecordedExchange): number => Number(node === live.caller?.node);
    let [nearest, least] = [candidates[0], Infinity];
    for (const recorded of candidates.sort((a, b) => isOwn(b) - isOwn(a)).slice(0, MAX_CANDIDATES)) {
      const { length } = await requestChanges(recorded, live);
      if (length < least) [nearest, least] = [recorded, length];
      if (least <= 1) break;
    }
    return nearest;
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

  /** Without this row, a model that cannot be reached would look like one that gave an empty answer. */
  noteLiveFailure(url: string, error: unknown): void {
    const { origin } = new URL(url);
    const detail = cutText(`${origin}, which --live names, gave no answer: ${messageOf(error)}`);
    this.#refusals.set(origin, { result: "FAIL", name: "connection", code: "connection-refused", detail });
  }

  /** The requests that matched nothing and got no answer. */
  unanswered(): { method: string; url: string }[] {
    return [...this.#unmatched.values()].filter(({ wasSent }) => !wasSent);
  }

  /** One row for each recorded exchange, then one for each thing attempted that the run does not hold. */
  async rows(): Promise<ReplayRow[]> {
    await this.#taking;
    const unasked = new Set(this.#unasked);
    const differing = new Map(this.#replaced);
    const strays: ReplayRow[] = [];
    for (const live of this.#unmatched.values()) {
      const node = live.caller?.node;
      const nearest =
        [...this.#likeliestFirst(node, unasked)].find((recorded) => sameEndpoint(recorded, live)) ??
        this.#byNode.get(node)?.find((recorded) => unasked.has(recorded));
      if (nearest && !live.wasSent && unasked.delete(nearest)) differing.set(nearest, live);
      else strays.push(strayRow(live));
    }
    const bodies = this.#bodies.contents();
    const rows: ReplayRow[] = [];
    for (const recorded of this.#all) {
      const [live, equal] = [differing.get(recorded), this.#equal.get(recorded)];
      if (live) rows.push(await this.#differingRow(recorded, live, await bodies.read(live.start, live.end)));
      else rows.push((equal && uncomparedRow(recorded, equal)) ?? rowOf(recorded, unasked.has(recorded)));
    }
    return [...rows, ...strays, ...this.#refusals.values()];
  }

  async #differingRow(recorded: RecordedExchange, live: Differing, body: Uint8Array): Promise<ReplayRow> {
    const changes = await requestChanges(recorded, { ...live, body: latin1(body) });
    const row = (fate: string): ReplayRow => {
      const detail = `${requestLine(recorded.exchange)} differs from the recorded request and was ${fate}`;
      return { ...exchangeRow("request-differs", recorded.node, detail), changes };
    };
    if (live.wasSent) return { ...row("sent"), sent: true };
    if (this.#replaced.get(recorded) !== live) return row("not sent");
    return { ...row(this.match === "order" ? "answered by its order" : "given its answer"), answered: true };
  }

  /** The exchange that the same node made at the same point of the run. */
  #expectedFrom({ node, transport, ordinal }: Caller): RecordedExchange | undefined {
    const own = this.#byNode.get(node) ?? [];
    const alike = own.filter(({ exchange }) => exchange.transport === transport);
    // undici's HTTP/2 requests are noted as those of node:http2.
    return (alike.length > 0 ? alike : own)[ordinal];
  }

  /** `expected`, then the calling node's exchanges, then those of its stage, then the rest. Each group is in order. */
  *#likeliestFirst(
    node: string | undefined,
    among: Set<RecordedExchange>,
    expected?: RecordedExchange,
  ): Generator<RecordedExchange> {
    if (expected && among.has(expected)) yield expected;
    const rank = (recorded: RecordedExchange): number =>
      Number(recorded.node !== node) + Number(stageOfNode(recorded.node) !== stageOfNode(node ?? ""));
    yield* [...among].filter((recorded) => recorded !== expected).sort((a, b) => rank(a) - rank(b));
  }
}

function addressOf(url: string): string {
  const { hostname, port, protocol } = URL.parse(url) ?? {};
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

function strayRow({ wasSent, ...live }: Differing): ReplayRow {
  const node = live.caller?.node;
  const hint = node === undefined ? "; only calls inside a stage are recorded" : "";
  const detail = `${requestLine(live)} is not in the run and was ${wasSent ? "" : "not "}sent${hint}`;
  return { ...exchangeRow("request-not-recorded", node, detail), ...(wasSent && { sent: true }) };
}

function uncomparedRow(recorded: RecordedExchange, live: OutgoingHead): ReplayRow | undefined {
  const cut = Object.entries(uncomparedValues(recorded, live)).filter(([, names]) => names.length > 0);
  if (cut.length === 0) return undefined;
  const names = cut.flatMap(([, each]) => each);
  const keep = cut.map(([place, each]) => `${place}: ${JSON.stringify(each)}`).join(", ");
  const fix = `Record with keep: { ${keep} }, or leave it out with --ignore ${names.join(",")}`;
  const detail = cutText(
    `${requestLine(recorded.exchange)} cannot be compared, since the run cut the value of ${names.join(", ")}. ${fix}`,
  );
  return { result: "NOT-RUN", name: "exchange", code: "not-compared", subject: recorded.node, detail };
}

export function requestLine({ method, url }: { method: string; url: string }): string {
  return `${method} ${withoutQuery(url)}`;
}

function exchangeRow(code: ReplayCode, subject: string | undefined, detail: string): ReplayRow {
  return { result: "FAIL", name: "exchange", code, subject, detail };
}

function rowOf({ node: subject, exchange, requestBody }: RecordedExchange, unasked: boolean): ReplayRow {
  const call = requestLine(exchange);
  if (unasked) return exchangeRow("request-not-made", subject, `${call} was recorded, but never asked for`);
  const answer = [exchange.status, exchange.state === "complete" ? "" : `(${exchange.state}: ${exchange.reason})`];
  const caveat = requestBody === undefined && exchange.response ? "; the request's body is not in the run" : "";
  return { result: "PASS", name: "exchange", subject, detail: `${call} ${answer.filter(Boolean).join(" ")}${caveat}` };
}
