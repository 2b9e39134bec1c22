// The HTTP calls of a run that no stage's record holds. They are only counted, by method and origin.
import type { LiveExchange } from "../../capture/index.js";
import type { OutsideCall } from "../../format/index.js";

export class OutsideCalls {
  readonly #counts = new Map<string, OutsideCall>();
  /** Calls to a tracer's path, of which only the body tells whether they are telemetry. */
  readonly #undecided = new Set<LiveExchange>();
  readonly #onDecided: () => void;

  constructor(onDecided: () => void) {
    this.#onDecided = onDecided;
  }

  /** Counts a call whose owner cannot be known. */
  readonly witness = (method: string, origin: string): void => this.#count({ method }, origin, "unknown");

  /** Whether closing now could take a tracer's batch for a call of the application. */
  get awaitsBody(): boolean {
    for (const { isSent, isTelemetry } of this.#undecided) if (!isSent && !isTelemetry) return true;
    return false;
  }

  add(exchange: LiveExchange): void {
    if (exchange.isTelemetry === undefined) this.#count(exchange, exchange.origin, "no-stage");
    else this.#undecided.add(exchange);
    exchange.onEnd = () => {
      this.#countHops(exchange);
      if (exchange.isTelemetry !== undefined) this.#onDecided();
    };
  }

  finish(): OutsideCall[] {
    for (const exchange of this.#undecided) this.#countHops(exchange);
    return [...this.#counts.values()];
  }

  #countHops(exchange: LiveExchange): void {
    const { origin, via, peer, url } = exchange;
    if (this.#undecided.delete(exchange)) this.#count(exchange, origin, "no-stage");
    for (const hop of new Set([via, peer, URL.canParse(url) && new URL(url).origin]))
      if (hop && hop !== origin) this.#count(exchange, hop, "no-stage");
  }

  #count(call: Pick<LiveExchange, "method" | "isTelemetry">, origin: string, owner: OutsideCall["owner"]): void {
    const { method } = call;
    const telemetry = call.isTelemetry ? "true" : undefined;
    const key = `${owner} ${method} ${origin} ${telemetry}`;
    const count = String(Number(this.#counts.get(key)?.count ?? 0) + 1);
    this.#counts.set(key, { method, origin, owner, count, telemetry });
  }
}
