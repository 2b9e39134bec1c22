// Records what the application pulls from one stream.
import type { PartialCode } from "../../format/index.js";
import { messageOf } from "../../util/index.js";
import type { LabelOptions } from "../api/options.js";
import { byteSinkFor, fillFromSink } from "../call/bulk.js";
import type { DraftEntry } from "../call/part.js";
import type { StageCall } from "../call/stage-call.js";
import { WithheldBytes } from "../run/withheld.js";
import { types } from "../value/kinds.js";
import type { ByteSink } from "./byte-sink.js";
import { ItemSink } from "./item-sink.js";
import { Patcher } from "./patcher.js";
import type { StreamWatcher } from "./watcher.js";
import { observeWebStream } from "./web-stream.js";

export class StreamPart implements StreamWatcher {
  readonly patcher = new Patcher();
  readonly #call: StageCall;
  readonly #onReturn: (value: unknown) => void;
  readonly #label: LabelOptions;
  #part: DraftEntry | undefined;
  #items: ItemSink | ByteSink | undefined;
  readonly #withheldBytes: WithheldBytes | undefined;
  #done = (): void => {};

  constructor(call: StageCall, label: LabelOptions, onReturn: (value: unknown) => void) {
    this.#onReturn = onReturn;
    this.#call = call;
    this.#label = label;
    if (label.withhold) this.#withheldBytes = new WithheldBytes();
  }

  begin(stream: object): void {
    this.#part = this.#call.contents.parts.add("output", "items", "items", this.#label);
    this.#call.contents.parts.offer(this.#part, stream);
    this.#done = this.#call.waitFor();
    this.#call.onFinish.push((because) => {
      this.close(`the stream was still open when ${because}`);
      this.patcher.restore();
    });
  }

  /**
   * For a fetched body, which its exchange records. Watches it only to fail its last read if the record cannot be
   * written, or to learn the text that a label withholds.
   */
  passFailureTo(body: ReadableStream | null): void {
    const matters = this.#withheldBytes || this.#call.run.settings.policy === "fail-closed";
    if (!body || body.locked || !matters) return;
    observeWebStream(body, this);
    this.#done = () => this.patcher.restore();
    // In a microtask, since the record is written right after `onFinish`.
    this.#call.onFinish.push(() => queueMicrotask(() => this.#withheldBytes || this.#call.failure || this.#done()));
  }

  within<Result>(fn: () => Result): Result {
    return this.#call.within(fn);
  }

  get isWithin(): boolean {
    return this.#call.isCurrent;
  }

  item(value: unknown): void {
    if (types.isUint8Array(value)) this.#withheldBytes?.add(value);
    const part = this.#part;
    if (part === undefined || part.partial) return;
    const { run } = this.#call;
    try {
      this.#items ??= types.isUint8Array(value) ? byteSinkFor(run, part) : new ItemSink(run, part);
      if (this.#items instanceof ItemSink) this.#items.add(value);
      else if (types.isUint8Array(value)) this.#items.write(value);
      else throw new Error("a stream of bytes gave something else");
    } catch (error) {
      part.partial = `recording stopped: ${messageOf(error)}`;
      if (part.withhold && this.#items instanceof ItemSink) run.withheldData.isPastLimit = true;
      // A spool that failed may hold part of a block.
      if (!(this.#items instanceof ItemSink)) part.problem = part.partial;
      this.#call.fault(part.partial);
    }
  }

  returned(value: unknown): void {
    if (this.#part) this.#onReturn(value);
  }

  end(partial?: string): void {
    this.close(partial, "reader-stopped");
    this.#done();
    if (this.#call.failure) throw this.#call.failure;
  }

  fail(error: unknown): void {
    if (this.#part === undefined) return;
    this.close("the stream failed", "stream-failed");
    this.#call.threw(error);
  }

  unobserved(reason: string): void {
    if (this.#part) this.#part.problem = reason;
    this.#items?.discard();
    this.#part = this.#items = undefined;
    this.#call.waitForExchanges();
    this.#done();
  }

  close(partial: string | undefined, code?: PartialCode): void {
    const part = this.#part;
    const { run } = this.#call;
    if (run.listening) this.#withheldBytes?.addTo(run.withheldData, run.encoding);
    if (part === undefined) return;
    const items = this.#items ?? new ItemSink(run, part);
    this.#part = this.#items = undefined;
    if (partial && !part.partial) [part.partial, part.partialCode] = [partial, code];
    try {
      if (part.problem) items.discard();
      else if (items instanceof ItemSink) items.finish();
      else fillFromSink(part, items, run.secrets);
      if (part.withhold && part.snapshot?.recipe === "R1") run.withheldData.add(part.snapshot);
    } catch (error) {
      part.problem = messageOf(error);
    }
  }
}
