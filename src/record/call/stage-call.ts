// The life of one stage call: what keeps it open, and when its record is written.

import { context, type LiveExchange, type Owner } from "../../capture/index.js";
import type { Spool } from "../../files/index.js";
import { NEVER_ENDED } from "../../format/index.js";
import type { Secrets } from "../../redact/index.js";
import type { Definition } from "../api/definition.js";
import type { OpenCall, OpenRun } from "../run/open-run.js";
import { setTimeout } from "../timers.js";
import { types } from "../value/kinds.js";
import { type Sender, withheldTexts } from "../withheld-elsewhere.js";
import { CallContents } from "./contents.js";
import { draftOf } from "./draft.js";
import { discardExchange } from "./exchanges.js";
import { withholdShared } from "./shared-requests.js";

/** Milliseconds in which a held call may go on after a response has broken off. */
const RETRY_GRACE = 2000;

export class StageCall implements Owner, OpenCall {
  readonly run: OpenRun;
  readonly contents: CallContents;
  readonly keep: Owner["keep"];
  /** Each is told why, just before the record is written. */
  readonly onFinish: ((because: string) => void)[] = [];
  isDone = false;
  hasReturned = false;
  holds = 0;
  /** Under `fail-closed`, why the record could not be written. */
  failure: Error | undefined;
  /** While only an `await` of its thenable is missing: ends it without one. */
  endUnawaited: (() => void) | undefined;
  readonly #scope: Owner;
  readonly #parent: StageCall | undefined;
  readonly #exchanges: LiveExchange[] = [];
  #sender: Sender | undefined;
  #exchangesAreFinal = false;
  #isNoted = false;
  #brokeOff = false;
  #waits = 0;
  #waitsForExchanges = false;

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
    run.begin(this);
    if (types.isAsyncFunction(definition.fn)) this.noteOpen();
  }

  get node(): string {
    return this.contents.node.name;
  }

  /** Runs `fn` as this stage's work. */
  within<Result>(fn: () => Result): Result {
    return context().owners.run(this.#scope, fn);
  }

  /** As `within`, for the stage's function, whose throw is the call's outcome. */
  start(fn: () => unknown): unknown {
    try {
      return this.within(fn);
    } catch (error) {
      this.threw(error);
      throw error;
    }
  }

  /** Whether the running code is its work, or that of a stage call inside it. */
  get isRunning(): boolean {
    let running = (context().owners.getStore() as { call?: unknown } | undefined)?.call;
    while (running instanceof StageCall && running !== this) running = running.#parent;
    return running === this;
  }

  get secrets(): Secrets {
    return this.run.secrets;
  }

  get listening(): boolean {
    return this.run.listening;
  }

  get keepsBodies(): boolean {
    return !this.#exchangesAreFinal && this.contents.bodiesWithheld === undefined;
  }

  adopt(exchange: LiveExchange): void {
    // Work that the stage left running has no record to go into.
    if (this.isDone) {
      this.run.adopt(exchange);
      return;
    }
    this.#exchanges.push(exchange);
    this.#sender ??= withheldTexts().beginSending();
    this.#brokeOff = false;
    exchange.onEnd = () => {
      if (exchange.brokeOff && this.holds > 0) setTimeout(() => this.#giveUpAfter(exchange), RETRY_GRACE).unref();
      this.#writeIfReady();
    };
    this.contents.reached(exchange.origin);
  }

  openSpool(): Spool {
    return this.run.openSpool();
  }

  fault(reason: string): void {
    this.contents.downgrade ??= "some of its traffic could not be captured";
    this.run.addGap(this.node, reason);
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
    const exchange = this.#exchanges.findLast((each) => each.url === url);
    this.onFinish.push(() => {
      if (!exchange?.failed) return;
      const error = new Error("The body of the response that it returned broke off.");
      this.contents.thrown ??= { error: Object.assign(error, { code: "broke-off" }) };
    });
  }

  /** So that `recover` can name it, should the process die before it ends. */
  noteOpen(): void {
    if (!this.isDone && !this.#isNoted) this.run.files.note({ open: this.node });
    this.#isNoted = true;
  }

  get #isStalled(): boolean {
    return this.#brokeOff && this.holds > 0;
  }

  get isIdle(): boolean {
    return this.#isStalled || (this.endUnawaited !== undefined && this.#waits === 0 && this.#exchanges.length === 0);
  }

  /** The AI SDK tells no callback of a response that broke off, so the release would never come. */
  #giveUpAfter(exchange: LiveExchange): void {
    this.#brokeOff =
      this.hasReturned && this.#exchanges.at(-1) === exchange && this.#exchanges.every(({ ended }) => ended);
    this.run.onChange?.();
  }

  /** Throws if the record was due and could not be written. */
  returned(): void {
    this.hasReturned = true;
    this.#writeIfReady();
    this.noteOpen();
    if (this.failure) throw this.failure;
  }

  /** Never throws: the application's own error wins. */
  threw(error: unknown): void {
    if (this.isDone) return;
    this.contents.thrown ??= { error };
    this.#finish("the stage threw");
  }

  /** The run is closing. A call that has returned is recorded as far as it came. */
  abandon(reason: string): void {
    if (this.isDone) return;
    if (this.#isStalled || !this.isIdle) {
      const cause = this.#isStalled ? "its last response broke off" : reason;
      this.run.addGap(this.node, cause, this.hasReturned ? NEVER_ENDED.open : NEVER_ENDED.running);
      this.#finish(reason);
      return;
    }
    try {
      this.endUnawaited?.();
    } catch {
      // A failed write has no caller to go to. It shows in `closed.error`.
    }
  }

  #writeIfReady(): void {
    if (this.isDone || !this.hasReturned || this.#waits > 0) return;
    if (!this.#waitsForExchanges || this.#exchanges.every(({ ended }) => ended)) this.#finish("the stage ended");
  }

  #finish(because: string): void {
    const { contents } = this;
    this.isDone = true;
    const exchanges = this.#exchanges.splice(0).map((exchange) => exchange.finalize());
    this.#exchangesAreFinal = true;
    for (const finish of this.onFinish.splice(0)) finish(because);
    if (this.hasReturned || contents.thrown) {
      this.failure = this.run.write(contents.node, contents.stage, (stem) => {
        if (this.#sender) withholdShared(contents, exchanges, this.#sender);
        return draftOf(contents, exchanges, stem);
      });
    }
    if (this.#sender) withheldTexts().endSending(this.#sender);
    // What the record took has been committed; the rest goes. The context may keep this object for long.
    exchanges.forEach(discardExchange);
    contents.parts.release();
    contents.spans = undefined;
    this.run.end(this);
  }
}
