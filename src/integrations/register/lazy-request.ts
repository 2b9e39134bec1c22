// A request that has no run until its first call. It holds what has happened so far, and hands that to the run.
import { context } from "../../capture/index.js";
import type { Field } from "../../format/index.js";
import { currentScope, type LazyRun, LazyScope, type RequestHead, type RunScope, warn } from "../../record/index.js";
import { messageOf } from "../../util/index.js";
import { OpenRequest, openRequest, type RequestOptions, type RequestWatcher } from "../server/request.js";
import { ClassPatcher } from "./class-patcher.js";
import { HeldBody } from "./held-body.js";

export interface Recording {
  options: RequestOptions<never>;
  /** For how long after its response a request's first call still opens a run. */
  closeTimeout: number;
}

/** The server's side of a request. */
export interface Arrival {
  head(): RequestHead;
  /** The body as the framework has parsed it, for the tags of a request whose own bytes were let go. */
  parsedBody?(): unknown;
  /** Fails the request, which cannot be recorded under `fail-closed`. */
  refuse(error: Error): void;
}

export class LazyRequest implements RequestWatcher, LazyRun {
  readonly patcher: ClassPatcher = new ClassPatcher(this);
  readonly #scope = new LazyScope(this);
  readonly #recording: Recording;
  readonly #arrival: Arrival;
  readonly #arrivedAt = performance.now();
  readonly #request = new HeldBody();
  readonly #response = new HeldBody();
  #isRequestWhole = false;
  #responseHead: { status: number; fields: () => Field[] } | undefined;
  #caught: { error: unknown; wasResponding: boolean } | undefined;
  #ending: { at: number; repeat(open: OpenRequest): void } | undefined;
  #open: OpenRequest | undefined;

  constructor(recording: Recording, arrival: Arrival) {
    this.#recording = recording;
    this.#arrival = arrival;
  }

  within<Result>(fn: () => Result): Result {
    return context().owners.run(this.#scope, fn);
  }

  get hasResponded(): boolean {
    return this.#open?.hasResponded ?? this.#responseHead !== undefined;
  }

  receive(bytes: Uint8Array | undefined): void {
    if (this.#open) this.#open.receive(bytes);
    else this.#request.add(bytes);
  }

  receivedAll(): void {
    this.#open?.receivedAll();
    this.#isRequestWhole = true;
  }

  lose(body: "request" | "response", reason: string): void {
    if (this.#open) this.#open.lose(body, reason);
    else (body === "request" ? this.#request : this.#response).lose(reason);
  }

  respond(status: number, fields: () => Field[]): void {
    if (this.#ending) return;
    if (this.#open) this.#open.respond(status, fields);
    else this.#responseHead = { status, fields };
  }

  send(bytes: Uint8Array | undefined): void {
    if (this.#ending) return;
    if (this.#open) this.#open.send(bytes);
    else this.#response.add(bytes);
  }

  caught(error: unknown): void {
    if (this.#open) this.#open.caught(error);
    else this.#caught ??= { error, wasResponding: this.hasResponded };
  }

  end(): Error | undefined {
    return this.#stop((open) => open.end());
  }

  hangUp(cause?: unknown): void {
    this.#stop((open) => open.hangUp(cause));
  }

  fail(error: unknown): void {
    this.#stop((open) => open.fail(error));
  }

  #stop<Result>(repeat: (open: OpenRequest) => Result): Result | undefined {
    if (this.#ending) return undefined;
    if (this.#open) return repeat(this.#open);
    this.#ending = { at: performance.now(), repeat };
    return undefined;
  }

  open(): RunScope | undefined {
    const now = performance.now();
    let opened: ReturnType<typeof openRequest>;
    try {
      if (now - (this.#ending?.at ?? now) <= this.#recording.closeTimeout) {
        const head = { ...this.#arrival.head(), age: now - this.#arrivedAt };
        opened = context().owners.run(undefined, openRequest, this.#recording.options, head);
      }
      if (opened instanceof OpenRequest) return this.#handOver(opened);
      opened?.catch((error) => this.#arrival.refuse(error));
    } catch (error) {
      warn("capture-failed", `A request is not recorded: ${messageOf(error)}`);
    }
    this.giveWay();
    return undefined;
  }

  #handOver(open: OpenRequest): RunScope {
    const { call } = open.served;
    this.#open = open;
    call.onFinish.push(() => this.patcher.restore());
    call.run.giveWay = () => this.giveWay();
    if (this.#request.lost) open.lose("request", this.#request.lost, this.#arrival.parsedBody?.());
    open.receive(this.#request.take());
    if (this.#isRequestWhole) open.receivedAll();
    const caught = this.#caught;
    if (caught && !caught.wasResponding) open.caught(caught.error);
    if (this.#responseHead) open.respond(this.#responseHead.status, this.#responseHead.fields);
    if (this.#response.lost) open.lose("response", this.#response.lost);
    open.send(this.#response.take());
    if (caught?.wasResponding) open.caught(caught.error);
    const ending = this.#ending;
    // Not at once, so that the call which has opened the run still has the stage `request` to go into.
    if (ending) queueMicrotask(() => ending.repeat(open));
    return call.within(currentScope) as RunScope;
  }

  giveWay(): void {
    this.patcher.restore();
    this.#request.take();
    this.#response.take();
    if (!this.#open) return;
    this.#open.served.call.run.isDiscarded = true;
    this.#open.end();
  }
}
