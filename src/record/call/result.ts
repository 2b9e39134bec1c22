// A call's result, and the streams in it that outlive the call.

import type { LabelOptions, Release } from "../api/options.js";
import { contentKey } from "../run/lineage.js";
import { isWriteThrough, observeStream } from "../streams/observe.js";
import { StreamPart } from "../streams/stream-part.js";
import { isThenable } from "../streams/watcher.js";
import { hasTag, isLive, types } from "../value/kinds.js";
import type { DraftEntry } from "./part.js";
import type { StageCall } from "./stage-call.js";

export class CallResult {
  readonly call: StageCall;
  #part: DraftEntry | undefined;
  #replaced = false;

  constructor(call: StageCall) {
    this.call = call;
    call.onFinish.push(() => {
      this.#part = undefined;
    });
  }

  /** What the function returned, or what that settled on. Throws if the record was due and could not be written. */
  settle(value: unknown): void {
    if (!this.call.accepts("return")) return;
    this.#set(value);
    this.call.returned();
  }

  hold(): Release {
    const { call } = this;
    const stopWaiting = call.waitFor();
    let held = true;
    call.holds++;
    function letGo(): void {
      if (held) call.holds--;
      held = false;
      stopWaiting();
    }
    const release = (result?: unknown): void => {
      if (!held || call.isDone) return;
      this.#replace(result);
      if (call.state === "returned") call.waitForExchanges();
      letGo();
    };
    function fail(error: unknown): void {
      if (!call.isDone) call.contents.thrown ??= { error };
      else if (!call.contents.thrown)
        call.run.addGap("late-failure", "it failed after its record had been written", call.node);
      letGo();
    }
    return Object.assign(release, { fail });
  }

  /** Runs on the application's path, so nothing in it may throw. */
  #set(value: unknown): void {
    const label = this.call.contents.definition.output;
    if (isStream(value) && !isWriteThrough(value)) {
      this.#watch(value, label);
      return;
    }
    if (value === undefined || this.#replaced) return;
    this.#part = this.call.contents.parts.addOutput("result", "result", value, label);
    this.call.contents.node.result = contentKey(this.#part.snapshot);
    const live = new Map(this.#part.snapshot?.live?.map((each) => [each.value, each.field]));
    for (const [stream, field] of live) {
      if (isWriteThrough(stream) || (stream !== value && !this.#isOwn(stream))) continue;
      this.#watch(stream, {
        ...label,
        name: stream === value ? `${this.#part.name}.body` : `${this.#part.name}.${field ?? "stream"}`,
      });
    }
  }

  /** What a release, or a generator's `return`, gives takes the place of what the function returned. */
  #replace(value: unknown): void {
    if (value === undefined) return;
    const { parts, definition } = this.call.contents;
    this.#replaced = true;
    if (this.#part) parts.fillOutput(this.#part, value);
    else this.#part = parts.addOutput("result", "result", value, definition.output);
    this.call.contents.node.result = contentKey(this.#part.snapshot);
  }

  /** Whether a stream inside the result is the stage's own: not one from its arguments, nor a query that may never run. */
  #isOwn(stream: object): boolean {
    const cameIn = this.call.contents.parts.all.some(
      ({ role, snapshot }) => role === "argument" && snapshot?.live?.some(({ value }) => value === stream),
    );
    return !cameIn && !isThenable(stream);
  }

  #watch(stream: object, label: LabelOptions): void {
    const { call } = this;
    const watcher = new StreamPart(call, label, (value) => this.#replace(value));
    try {
      if (hasTag(stream, "Response") && (stream as Response).url !== "") {
        // Its body is among the call's exchanges already.
        call.waitForResponse((stream as Response).url);
        watcher.passFailureTo((stream as Response).body);
        return;
      }
      const source = hasTag(stream, "Response") ? (stream as Response).body : stream;
      if (source === null) return;
      watcher.begin(stream);
      observeStream(source, watcher);
    } catch {
      watcher.unobserved("the stream is locked, frozen or of a kind that cannot be watched");
    }
  }
}

function isStream(value: unknown): value is object {
  if (typeof value !== "object" || value === null || types.isProxy(value)) return false;
  return isLive(value) && !hasTag(value, "Response");
}
