import {
  type Crossing,
  context,
  type DriverCall,
  type DriverRequest,
  type LiveExchange,
  type Owner,
} from "../../capture/index.js";
import type { Spool } from "../../files/index.js";
import { currentOf, currentOfRun } from "../call/current.js";
import { RecordedDriverCall } from "../call/driver-call.js";
import { CallResult } from "../call/result.js";
import { StageCall } from "../call/stage-call.js";
import { continuationOf } from "../run/continuation.js";
import type { OpenRun } from "../run/open-run.js";
import { replaySource } from "../run/replay-source.js";
import { isInWrongRun } from "../run/wrong-run.js";
import { followCall } from "../streams/follow.js";
import type { Definition } from "./definition.js";
import type { Current } from "./options.js";

/** What the async context holds: a `RunScope`, or a `LazyScope` that stands in for one. */
export interface Scope extends Owner {
  readonly run: OpenRun | undefined;
  readonly current: Current;
  invoke(definition: Definition, receiver: unknown, args: unknown[]): unknown;
  /** The code here records by itself, so the run that `stagewire/register` has for its request is not wanted. */
  giveWay(): void;
}

/**
 * Where code is running: in a run, or in a stage call of one. It may belong to another copy of the package. Node hangs
 * it on each promise made there, so all that it holds is private: printing a promise must show nothing of a run.
 */
export class RunScope implements Scope {
  readonly #run: OpenRun;
  #result: CallResult | undefined;
  #current: Current | undefined;

  constructor(run: OpenRun) {
    this.#run = run;
  }

  get run(): OpenRun {
    return this.#run;
  }

  get call(): StageCall | undefined {
    return this.#result?.call;
  }

  get current(): Current {
    this.#current ??= this.#result ? currentOf(this.#result) : currentOfRun(this.#run);
    return this.#current;
  }

  invoke(definition: Definition, receiver: unknown, args: unknown[]): unknown {
    const run = this.#run;
    const later = this.successor();
    if (later) return later.invoke(definition, receiver, args);
    const plainCall =
      replaySource()?.stub?.(definition, args) ?? ((): unknown => Reflect.apply(definition.fn, receiver, args));
    if (isInWrongRun(run, definition.name, args)) return context().owners.run(undefined, plainCall);
    if (!run.listening) {
      run.warnOfLateUse(`The stage ${JSON.stringify(definition.name)} was called after its run had closed`);
      run.texts.checkLateCall(args, `a call of ${JSON.stringify(definition.name)}`);
      return plainCall();
    }
    const inner = new RunScope(run);
    const call = new StageCall(run, definition, this.call, args, inner);
    inner.#result = new CallResult(call);
    return followCall(inner.#result, plainCall);
  }

  startDriverCall(request: () => DriverRequest, caller: Owner): DriverCall | undefined {
    return this.recordsDrivers ? new RecordedDriverCall(this.#run, this.call, request(), caller) : undefined;
  }

  get recordsDrivers(): boolean {
    return this.#run.listening && this.#run.settings.drivers;
  }

  /** If its run has closed, the scope in which work that starts now is recorded. */
  successor(): RunScope | undefined {
    const later = this.#run.listening ? undefined : continuationOf(this.#run);
    return later && new RunScope(later);
  }

  giveWay(): void {
    if (this.call?.contents.parent === undefined) this.#run.giveWay?.();
  }

  get #owner(): Owner {
    return this.call ?? this.#run;
  }

  /** A closed run records nothing, but its requests are still read for the input of a run that is open. */
  get listening(): boolean {
    return this.#run.listening || this.#run.texts.mayMeetOthers;
  }

  get keepsBodies(): boolean {
    return this.#owner.keepsBodies;
  }

  get keep(): Owner["keep"] {
    return this.#owner.keep;
  }

  get now(): Owner["now"] {
    return this.#run.now;
  }

  get texts(): Owner["texts"] {
    return this.#run.texts;
  }

  get secrets(): Owner["secrets"] {
    return this.#run.secrets;
  }

  adopt(exchange: LiveExchange): void {
    if (this.#run.listening) this.#owner.adopt(exchange);
    else exchange.onEnd = () => this.secrets.clear();
  }

  openSpool(): Spool {
    return this.#owner.openSpool();
  }

  fault(reason: string): void {
    this.#owner.fault(reason);
  }

  crossed(crossing: Crossing): void {
    const { call } = this;
    // A pool goes on writing for others in the context of its first user, who has said so already.
    const { crossings } = call?.contents ?? this.#run;
    if (crossings.has(crossing)) return;
    crossings.add(crossing);
    if (!this.#run.listening) this.successor()?.crossed(crossing);
    else if (call?.isDone) this.#run.crossings.add(crossing);
  }
}

export function currentScope(): Scope | undefined {
  return context().owners.getStore() as Scope | undefined;
}
