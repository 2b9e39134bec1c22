// The life of one stage call: what keeps it open, and when its record is written. states.ts has its states.

import { context, type LiveExchange, type Owner } from "../../capture/index.js";
import type { Spool } from "../../files/index.js";
import { type Secrets, type Sender, withheldTexts } from "../../redact/index.js";
import type { Definition } from "../api/definition.js";
import type { OpenCall } from "../run/open-calls.js";
import type { OpenRun } from "../run/open-run.js";
import { types } from "../value/kinds.js";
import { CallContents } from "./contents.js";
import { draftOf } from "./draft.js";
import { discardExchange } from "./exchanges.js";
import { isCancellation } from "./outcome.js";
import { withholdShared } from "./shared-requests.js";
import { hasStalled, watchForStall } from "./stall.js";
import { type CallEvent, type CallState, TRANSITIONS } from "./states.js";

export class StageCall implements Owner, OpenCall {
  readonly run: OpenRun;
  readonly contents: CallContents;
  readonly keep: Owner["keep"];
  readonly exchanges: LiveExchange[] = [];
  /** Run just before the record is written, with the reason why the call ended. */
  readonly onFinish: ((because: string) => void)[] = [];
  /** How many of its waits are a `hold()` that the application has not released. */
  holds = 0;
  /** Under `fail-closed`, why the record could not be written. */
  failure: Error | undefined;
  readonly #scope: Owner;
  readonly #parent: StageCall | undefined;
  #state: CallState = "running";
  #waits = 0;
  #waitsForExchanges = false;
  #settleUnawaited: (() => void) | undefined;
  #sender: Sender | undefined;
  #isInJournal = false;

  constructor(
    run: OpenRun,
    definition: Definition,
    parent: StageCall | undefined,
    args: readonly unknown[],
    scope: Owner,
  ) {
    this.run = run;
    this.keep = run.keep;
    this.#parent = parent;
    this.contents = new CallContents(run, definition, parent?.contents, args);
    this.#scope = scope;
    run.calls.begin(this);
    if (types.isAsyncFunction(definition.fn)) this.noteOpen();
  }

  get node(): string {
    return this.contents.node.name;
  }

  get state(): CallState {
    return this.#state;
  }

  /** Whether it is too late to add anything to the record. */
  get isDone(): boolean {
    return this.#state === "collecting" || this.#state === "ended";
  }

  accepts(event: CallEvent): boolean {
    return TRANSITIONS[this.#state][event] !== undefined;
  }

  #advance(event: CallEvent): void {
    this.#state = TRANSITIONS[this.#state][event] ?? this.#state;
  }

  /** Runs `fn` as this stage's work: the HTTP calls and stage calls that it makes belong to this call. */
  within<Result>(fn: () => Result): Result {
    return context().owners.run(this.#scope, fn);
  }

  /** Like `within`, and an error that `fn` throws becomes the call's outcome. */
  start(fn: () => unknown): unknown {
    try {
      return this.within(fn);
    } catch (error) {
      this.threw(error);
      throw error;
    }
  }

  /** Whether the code that is executing now belongs to this call, or to a stage call inside it. */
  get isCurrent(): boolean {
    let running = (context().owners.getStore() as { call?: unknown } | undefined)?.call;
    while (running instanceof StageCall && running !== this) running = running.#parent;
    return running === this;
  }

  get texts(): Owner["texts"] {
    return this.run.texts;
  }

  get secrets(): Secrets {
    return this.run.secrets;
  }

  get now(): Owner["now"] {
    return this.run.now;
  }

  get listening(): boolean {
    return this.run.listening;
  }

  get keepsBodies(): boolean {
    return this.#state !== "ended" && this.contents.bodiesWithheld === undefined;
  }

  adopt(exchange: LiveExchange): void {
    // Work that the stage left running has no record to go into.
    if (this.isDone) {
      this.run.adopt(exchange);
      return;
    }
    this.exchanges.push(exchange);
    this.#sender = withheldTexts().beginSending(() => this.exchanges.some(({ isSent }) => !isSent), this.#sender);
    exchange.onEnd = () => {
      if (!this.contents.parts.mayHold(exchange.bodyBytes)) exchange.moveToSpool();
      watchForStall(this, exchange);
      this.#writeIfReady();
    };
    this.contents.reached(exchange.origin);
  }

  openSpool(): Spool {
    return this.run.openSpool();
  }

  fault(reason: string): void {
    this.contents.downgrade ??= "some of its traffic could not be captured";
    this.run.addGap("capture-failed", reason, this.node);
  }

  /** Keeps the call open until the returned function is called. */
  waitFor(): () => void {
    let waiting = true;
    this.#waits++;
    return () => {
      if (waiting) this.#waits--;
      waiting = false;
      this.#writeIfReady();
    };
  }

  /** Keeps the call open until its exchanges have ended. */
  waitForExchanges(): void {
    this.#waitsForExchanges = true;
  }

  /** For a fetched `Response` in the result. As with any stream, the call fails if its body does. */
  waitForResponse(url: string): void {
    this.waitForExchanges();
    const exchange = this.exchanges.findLast((each) => each.url === url);
    this.onFinish.push(() => {
      if (!exchange?.failed) return;
      const error = new Error("The body of the response that it returned broke off.");
      this.contents.thrown ??= { error: Object.assign(error, { code: "broke-off" }) };
    });
  }

  /** Lists the call in the run's journal, so that `recover` can name it if the process dies before it ends. */
  noteOpen(): void {
    if (!this.isDone && !this.#isInJournal) this.run.files.note({ open: this.node });
    this.#isInJournal = true;
  }

  get isIdle(): boolean {
    return this.#isUnused || hasStalled(this);
  }

  /** Whether the call is a lazy thenable that has done no work, and may never be awaited. */
  get #isUnused(): boolean {
    return this.#state === "unawaited" && this.#waits === 0 && this.exchanges.length === 0;
  }

  /** The function returned a lazy thenable. If the run closes before anyone awaits it, `settle` gives the result. */
  deferred(settle: () => void): void {
    this.#settleUnawaited = settle;
    this.#advance("defer");
  }

  awaited(): void {
    this.#settleUnawaited = undefined;
    this.#advance("await");
  }

  /** Throws if the record was due and could not be written. */
  returned(): void {
    this.#advance("return");
    this.#writeIfReady();
    this.noteOpen();
    if (this.failure) throw this.failure;
  }

  /** Never throws: the application's own error wins. */
  threw(error: unknown): void {
    if (!this.accepts("throw")) return;
    this.contents.thrown ??= { error };
    this.#finish("throw", "the stage threw");
  }

  /** The run is closing, so the call becomes a gap, and gets a record of what was seen so far. */
  abandon(reason: string): void {
    if (!this.accepts("abandon")) return;
    if (this.#isUnused) {
      try {
        this.#settleUnawaited?.();
      } catch {
        // A failed write has no caller to go to. It shows in `closed.error`.
      }
      return;
    }
    const cause = hasStalled(this) ? "its last response broke off" : reason;
    const progress = this.#state === "returned" ? "it was still open" : "it had not returned";
    this.run.addGap("never-ended", `${cause} while ${progress}`, this.node);
    this.#finish("abandon", reason);
  }

  #writeIfReady(): void {
    if (!this.accepts("complete") || this.#waits > 0) return;
    if (this.#waitsForExchanges && !this.exchanges.every(({ ended }) => ended)) return;
    this.#finish("complete", "the stage ended");
  }

  #finish(event: "complete" | "throw" | "abandon", because: string): void {
    const { contents } = this;
    this.#advance(event);
    const exchanges = this.exchanges.splice(0).flatMap((exchange) => {
      if (!exchange.isWaiting || event === "abandon" || isCancellation(contents.thrown)) return exchange.finalize();
      // It goes out after the stage, and behind a shared queue it may be another user's. So the run only counts it.
      exchange.dropBodies();
      this.run.adopt(exchange);
      return [];
    });
    this.#advance("collected");
    for (const finish of this.onFinish.splice(0)) finish(because);
    const failure = this.run.write(contents.node, contents.stage, (stem) => {
      if (this.#sender) withholdShared(contents, exchanges, this.#sender);
      return draftOf(contents, exchanges, stem);
    });
    this.failure ??= failure;
    if (this.#sender) withheldTexts().endSending(this.#sender);
    // Free all bytes now, since a timer or socket made in the stage can keep this object alive for long.
    exchanges.forEach(discardExchange);
    contents.parts.release();
    contents.spans = undefined;
    this.run.calls.end(this);
  }
}
