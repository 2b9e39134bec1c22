// The request that a stage call answers, and its response. `stagewire/server` feeds them in.

import { CapturedMessage, type FinalMessage } from "../../capture/index.js";
import { type Field, parseHead, traceIdOfHeader } from "../../format/index.js";
import { EVENT_TYPE, LOGIN_BYTES, learnFromUrl, notePasswords } from "../../redact/index.js";
import { WEAKEST } from "../api/labels.js";
import type { LabelOptions } from "../api/options.js";
import { writeFailure } from "../errors.js";
import { WithheldBytes } from "../run/withheld.js";
import { Patcher } from "../streams/patcher.js";
import { IGNORING, type StreamWatcher } from "../streams/watcher.js";
import { observeWebStream } from "../streams/web-stream.js";
import { containsWithheld, fillFromBody } from "./exchanges.js";
import { type DraftEntry, type EntrySide, withhold } from "./part.js";
import type { StageCall } from "./stage-call.js";

export const SERVE = Symbol.for("stagewire.1.serve");

/** What `current()` also has inside a stage, so that `stagewire/server` needs no copy of the recorder. */
export interface Serving {
  [SERVE](head: RequestHead): ServedRequest;
}

export interface RequestHead {
  method: string;
  url: string;
  fields: Field[];
  /** For how many milliseconds the server has had the request, if its run opens late. */
  age?: number;
}

export class ServedRequest {
  readonly request: ServedBody;
  readonly response: ServedBody;
  /** What it patches is restored when the record is written. */
  readonly patcher = new Patcher();
  readonly call: StageCall;
  /** Of the response, once it has a head. */
  status: number | undefined;
  #callsSeen = 0;

  constructor(call: StageCall, { method, url, fields, age = 0 }: RequestHead) {
    const { trust = WEAKEST, withhold } = call.run.settings.inputLabel;
    this.call = call;
    call.contents.started -= Math.floor(age);
    this.request = new ServedBody(call, "input", { name: "request.body", trust, withhold });
    this.response = new ServedBody(call, "output", { name: "response.body", trust: WEAKEST });
    this.request.message.addFields(fields);
    const traceparent = fields.find(([name]) => name.toLowerCase() === "traceparent")?.[1];
    call.contents.traceId = traceIdOfHeader(traceparent ?? "") ?? call.contents.traceId;
    learnFromUrl(call.run.secrets, url);
    call.run.texts.takeRequestHead(url, this.request.message.head);
    call.waitForExchanges();
    call.run.lingers = true;
    // Both messages are added at the end, when the run has learned the most secrets and withheld data.
    call.onFinish.push(() => {
      const { parts } = call.contents;
      this.patcher.restore();
      this.request.addTo((headers) => {
        const head = parts.addInput("argument", "request", { method, url, headers }, { trust });
        return Object.assign(head, { position: "0" });
      }, "the application did not read it to its end");
      const status = this.status;
      if (status === undefined) return;
      this.response.addTo(
        (headers) => parts.addOutput("result", "response", { status, headers }, { trust: WEAKEST }),
        "the response was broken off",
      );
    });
  }

  /** Watches a stream in place, and runs its code as the stage's work. */
  observe(stream: ReadableStream, events: Pick<StreamWatcher, "item" | "end" | "fail" | "unobserved">): void {
    const within: StreamWatcher["within"] = (fn) => this.call.within(fn);
    if (stream.locked) events.unobserved("it was read before recording began");
    else observeWebStream(stream, { ...IGNORING, patcher: this.patcher, within, ...events });
  }

  respond(status: number, fields: Field[]): void {
    this.status = status;
    this.response.message.addFields(fields);
  }

  /** The handler threw after its response was whole. If the run is still open, that becomes the run's own error. */
  failedLate(error: unknown): void {
    this.call.run.thrown ??= { error };
  }

  /** Whether another stage call of the run is open, or one has begun since this was last asked. */
  wasBusy(): boolean {
    const { begun, open } = this.call.run.calls;
    const before = this.#callsSeen;
    this.#callsSeen = begun;
    return open > 1 || begun > before;
  }
}

/** A served request's or response's body, searched for secrets and spooled like the body of an exchange. None of its methods throws. */
class ServedBody {
  readonly message: CapturedMessage;
  readonly #call: StageCall;
  readonly #side: EntrySide;
  readonly #label: LabelOptions & { name: string };
  readonly #withheldBytes: WithheldBytes | undefined;
  #lost: string | undefined;
  /** The start of a request, which is read for passwords. */
  #start = Buffer.alloc(0);

  constructor(call: StageCall, side: EntrySide, label: LabelOptions & { name: string }) {
    this.#call = call;
    this.#side = side;
    this.#label = label;
    this.message = new CapturedMessage(call, side === "input" ? "incoming" : "response");
    this.message.keepsDecoded = side === "output";
    if (label.withhold) this.#withheldBytes = new WithheldBytes();
  }

  add(bytes: Uint8Array | undefined): void {
    if (bytes === undefined || this.#call.isDone || this.#lost) return;
    if (this.#side === "input" && this.#start.length < LOGIN_BYTES)
      this.#start = Buffer.concat([this.#start, bytes.subarray(0, LOGIN_BYTES)]);
    if (this.#withheldBytes) this.#withheldBytes.add(bytes);
    else this.message.addBody(bytes);
  }

  end(): void {
    if (this.#call.isDone) return;
    this.message.finish();
    notePasswords(this.#call.run.secrets, this.#start.toString());
    this.#start = Buffer.alloc(0);
    this.#learnWithheld();
  }

  /** Declares that some of the body's bytes were not seen. */
  lose(reason: string): void {
    this.#lost ??= reason;
    // Nothing can tell a copy of what was never seen.
    if (this.#label.withhold) this.#call.run.withheldData.isPastLimit = true;
  }

  /** Adds the head, through `addHead`, and then the body to the call's parts. `stopped`: why it may not be whole. */
  addTo(addHead: (headers: Record<string, string>) => DraftEntry, stopped: string): void {
    const { message } = this;
    const { contents, run } = this.#call;
    this.#learnWithheld();
    const final = message.finalize(message.finalizeBody(stopped));
    if (message.storeError && run.settings.policy === "fail-closed") {
      this.#call.failure ??= writeFailure(`The ${this.#label.name}`, run.settings.dir, message.storeError);
      run.error ??= this.#call.failure;
    }
    const head = addHead(headersOf(final));
    head.snapshot?.cuts.push(...(final.head_cuts ?? []).map(({ reason }) => ({ reason })));
    if (message.bodyLength === 0 && !this.#lost && !this.#label.withhold) return;

    const part = contents.parts.add(this.#side, "items", this.#label.name, this.#label);
    part.problem = this.#lost ?? (final.body ? undefined : (final.inexact ?? "it was not kept"));
    fillFromBody(part, final, "R1");
    if (run.withheldData.isEmpty) return;
    const isStreamedBack = this.#side === "output" && EVENT_TYPE.test(final.body?.mediaType ?? "");
    if (isStreamedBack) withhold(part, "its events may spell out withheld data");
    else if (containsWithheld(final, run.withheldData)) withhold(part, run.withheldData.reason);
  }

  #learnWithheld(): void {
    const { run } = this.#call;
    this.#withheldBytes?.addTo(run.withheldData, run.encoding);
  }
}

function headersOf(message: FinalMessage): Record<string, string> {
  const headers = new Map<string, string>();
  for (const [spelled, value] of parseHead(message).fields) {
    const name = spelled.toLowerCase();
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value}` : value);
  }
  return Object.fromEntries([...headers].sort(([a], [b]) => (a < b ? -1 : 1)));
}
