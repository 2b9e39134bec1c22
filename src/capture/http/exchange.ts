import type { Exchange, Field } from "../../format/index.js";
import { cutUrl, learnFromFields, learnFromUrl } from "../../redact/index.js";
import { isoTime } from "../../util/index.js";
import { CapturedMessage } from "./message.js";
import {
  describeError,
  type FinalExchange,
  type FinalMessage,
  guarded,
  type LiveExchange,
  type Owner,
  reportFault,
} from "./owner.js";
import { TelemetrySniffer } from "./telemetry.js";

/** What a client means to send, known before there is a connection. */
export interface RequestIntent {
  transport: Exchange["transport"];
  method: string;
  origin: string;
  /** The path and query, or whatever else stands in the request line. */
  target: string;
  fields: Field[];
}

const WHOLE_URL = /^https?:\/\//i;
const STILL_OPEN = "it was still open when the record was written";
const NOT_CONNECTED = "the connection had not opened, so none of it was sent";
const NOT_CAPTURED: FinalMessage = {
  head: "",
  head_form: "decoded-fields",
  no_body: "not-recorded",
  body_exact: "false",
};

export class CapturedExchange implements LiveExchange {
  readonly method: string;
  readonly origin: string;
  readonly request: CapturedMessage;
  readonly response: CapturedMessage;
  /** Of the final response. */
  status?: number;
  peer?: string;
  via?: string;
  onEnd?: () => void;
  /** False once it has ended or been finalized. Transports then pass it nothing more. */
  capturing = true;
  failed = false;
  readonly #sniffer: TelemetrySniffer | undefined;
  readonly #now: () => number;
  readonly #startedAt: number;
  #endedAt?: number;
  #stopped?: string;

  /** Learns the secrets of the request, and tells the owner of it. */
  constructor(
    readonly owner: Owner,
    readonly intent: RequestIntent,
  ) {
    this.#now = owner.now ?? Date.now;
    this.#startedAt = this.#now();
    this.method = intent.method;
    this.origin = intent.origin;
    // Only a proxy is sent a whole URL.
    if (WHOLE_URL.test(intent.target) && !`${intent.target}/`.startsWith(`${intent.origin}/`)) this.via = intent.origin;
    this.#sniffer = TelemetrySniffer.for(intent.method, intent.target, intent.fields);
    this.request = new CapturedMessage(owner, "request", this.#sniffer);
    this.response = new CapturedMessage(owner, "response", this.#sniffer);
    learnFromFields(owner, intent.fields, "request");
    learnFromUrl(owner.secrets, intent.target);
    owner.adopt(this);
    owner.texts?.sending(Buffer.from(intent.target));
  }

  get ended(): boolean {
    return this.#endedAt !== undefined;
  }

  get isTelemetry(): boolean | undefined {
    return this.#sniffer?.isTelemetry;
  }

  get isSent(): boolean {
    return this.ended || this.request.whole;
  }

  get isWaiting(): boolean {
    const { inexact, whole, bodyLength } = this.request;
    return !this.ended && this.status === undefined && (inexact === NOT_CONNECTED || (!whole && bodyLength === 0));
  }

  dropBodies(): void {
    this.request.discard();
    this.response.discard();
  }

  get brokeOff(): boolean {
    return this.ended && this.status !== undefined && !this.response.whole;
  }

  /** The transport is done. `stopped` is the reason to record if a message is not whole. Only the first call counts. */
  end(stopped?: string): void {
    if (!this.capturing) return;
    this.capturing = false;
    this.#endedAt = this.#now();
    this.#stopped = stopped;
    if (this.#sniffer) guarded(this.owner, () => this.request.endSniffing());
    guarded(this.owner, () => this.onEnd?.());
  }

  fail(error: unknown, reason?: string): void {
    if (!this.capturing) return;
    const { cause, name } = Object(error) as Partial<Error>;
    // Cancelling passes on the application's reason, which is an `AbortError` if it gave none.
    this.failed = name !== undefined && name !== "AbortError";
    this.end(
      reason ??
        `it ended with ${describeError(error)}${cause instanceof Error ? `, from ${describeError(cause)}` : ""}`,
    );
  }

  /** Marks the request as unsent while its connection is still opening. Returns the callback that lifts the mark. */
  markUnsent(): () => void {
    this.request.inexact = NOT_CONNECTED;
    return () => {
      if (this.request.inexact === NOT_CONNECTED) this.request.inexact = undefined;
    };
  }

  /** The response has ended while part of the request was still waiting to be sent. */
  markRefusedEarly(): void {
    this.request.whole = false;
    this.request.inexact ??= "the response ended before all of it had been sent";
  }

  /** Runs a hook's work on this exchange. After a fault, bytes may have been missed, so capture stops there. */
  observe(work: () => void): void {
    if (!this.capturing) return;
    try {
      work();
    } catch (error) {
      reportFault(this.owner, error);
      this.end("capture failed");
    }
  }

  /** A request may go out after its record was written, as does a queue's next job. Its text still tells whose it is. */
  sentLate(read: () => Uint8Array | undefined): void {
    if (this.capturing || this.ended || this.#sniffer) return;
    guarded(this.owner, () => {
      const bytes = read();
      if (bytes) this.owner.texts?.sending(bytes);
    });
  }

  get bodyBytes(): number {
    return this.request.bodyLength + this.response.bodyLength;
  }

  moveToSpool(): void {
    this.request.moveToSpool();
    this.response.moveToSpool();
  }

  finalize(): FinalExchange {
    this.capturing = false;
    if (this.#sniffer) guarded(this.owner, () => this.request.endSniffing());
    const { transport, method } = this.intent;
    const known = {
      transport,
      method,
      ...(this.peer && { peer: this.owner.secrets.cutText(this.peer) }),
      ...(this.via && { via: this.owner.secrets.cutText(this.via) }),
      ...(this.isTelemetry && { telemetry: "true" as const }),
      started: isoTime(this.#startedAt),
      ...(this.#endedAt !== undefined && { ended: isoTime(this.#endedAt) }),
      ...(this.status !== undefined && { status: String(this.status) }),
    };
    try {
      return { ...known, ...this.#finalizeMessages() };
    } catch (error) {
      reportFault(this.owner, error);
      this.dropBodies();
      return { ...known, url: this.origin, state: "partial", reason: "capture failed", request: { ...NOT_CAPTURED } };
    }
  }

  #finalizeMessages(): Pick<FinalExchange, "url" | "state" | "reason" | "request" | "response"> {
    const { request, response } = this;
    const stopped = this.ended
      ? this.owner.secrets.cutText(this.#stopped ?? "the response ended before the request had")
      : STILL_OPEN;
    if (request.head === "") this.#describeUnsent();
    const requestBody = request.finalizeBody(stopped);
    const responseBody = response.head === "" ? undefined : response.finalizeBody(stopped);
    const whole = request.whole && response.whole;
    return {
      url: cutUrl(this.url, this.owner),
      state: whole ? "complete" : this.ended && !responseBody ? "failed" : "partial",
      ...(!whole && { reason: stopped }),
      request: request.finalize(requestBody),
      ...(responseBody && { response: response.finalize(responseBody) }),
    };
  }

  #describeUnsent(): void {
    const { method, target, fields } = this.intent;
    this.request.addFields([[":method", method], [":path", target], ...fields]);
    this.request.inexact ??= "none of it was seen to be sent";
  }

  get url(): string {
    const { origin, target } = this.intent;
    if (target.startsWith("/")) return origin + target;
    // A plain proxy is sent the whole URL. CONNECT and `OPTIONS *` name none.
    return WHOLE_URL.test(target) ? target : origin;
  }
}
