// A scope whose run is opened only by its first call, so that work which calls nothing leaves no file.

import type { Crossing, LiveExchange, Owner } from "../../capture/index.js";
import { startCapture, watchBetweenRuns } from "../../capture/index.js";
import type { Spool } from "../../files/index.js";
import type { StageCall } from "../call/stage-call.js";
import type { OpenRun } from "../run/open-run.js";
import type { Definition } from "./definition.js";
import { NO_STAGE } from "./no-stage.js";
import type { Current } from "./options.js";
import type { RunScope, Scope } from "./scope.js";

export interface LazyRun {
  /** Opens the run, and gives the scope to record in, if there is one. Called at most once, and never throws. */
  open(): RunScope | undefined;
  /** The code has begun a run of its own, which takes this one's place. */
  giveWay(): void;
}

/** Every kind of call asks its owner for a `successor` before it is recorded, and that opens the run. */
export class LazyScope implements Scope {
  #lazy: LazyRun | undefined;
  #scope: RunScope | undefined;
  #current: Current | undefined;
  /** What the run must be told once there is one. */
  #waiting: ((scope: RunScope) => void)[] | undefined;
  #datagramPeers: Set<string> | undefined;

  constructor(lazy: LazyRun) {
    this.#lazy = lazy;
    watchBetweenRuns();
    startCapture();
  }

  #open(): RunScope | undefined {
    const lazy = this.#lazy;
    if (lazy === undefined) return this.#scope;
    this.#lazy = undefined;
    this.#scope = lazy.open();
    for (const tell of this.#waiting?.splice(0) ?? []) this.#whenOpen(tell);
    return this.#scope;
  }

  #whenOpen(tell: (scope: RunScope) => void): void {
    if (this.#scope) tell(this.#scope);
    else if (this.#lazy) {
      this.#waiting ??= [];
      this.#waiting.push(tell);
    }
  }

  successor(): RunScope | undefined {
    const scope = this.#open();
    return scope?.successor() ?? scope;
  }

  invoke(definition: Definition, receiver: unknown, args: unknown[]): unknown {
    const scope = this.#open();
    return scope ? scope.invoke(definition, receiver, args) : Reflect.apply(definition.fn, receiver, args);
  }

  crossed(crossing: Crossing): void {
    // A metric for statsd is no reason to keep a health check, so a datagram waits for a call.
    if (this.#lazy && crossing.peer.startsWith("udp:")) this.#keepDatagram(crossing);
    else this.#open()?.crossed(crossing);
  }

  /** Each peer once, since a client's flush timer may keep this context for good. */
  #keepDatagram(crossing: Crossing): void {
    this.#datagramPeers ??= new Set();
    if (!this.#datagramPeers.has(crossing.peer)) this.#whenOpen((scope) => scope.crossed(crossing));
    this.#datagramPeers.add(crossing.peer);
  }

  fault(reason: string): void {
    this.#open()?.fault(reason);
  }

  giveWay(): void {
    (this.#lazy ?? this.#scope)?.giveWay();
    this.#lazy = this.#scope = undefined;
  }

  /** A tag or a secret waits for the run, since middleware sets those on every request. Anything else opens it. */
  get current(): Current {
    if (this.#lazy === undefined) return this.#scope?.current ?? NO_STAGE;
    const waiting: Partial<Current> = {
      tag: (tags) => {
        const copy = { ...tags };
        this.#whenOpen(({ current }) => current.tag(copy));
      },
      secret: (secret) => this.#whenOpen(({ current }) => current.secret(secret)),
    };
    this.#current ??= new Proxy(
      { ...NO_STAGE },
      { get: (_, key) => Reflect.get(waiting, key) ?? Reflect.get(this.#open()?.current ?? NO_STAGE, key) },
    );
    return this.#current;
  }

  get run(): OpenRun | undefined {
    return this.#scope?.run;
  }

  get call(): StageCall | undefined {
    return this.#scope?.call;
  }

  get listening(): boolean {
    return this.#scope?.listening ?? false;
  }

  /** Capture uses the members below only while an owner is listening. */
  get #owner(): Owner {
    return this.#scope as RunScope;
  }

  get keepsBodies(): boolean {
    return this.#owner.keepsBodies;
  }

  get keep(): Owner["keep"] {
    return this.#owner.keep;
  }

  get secrets(): Owner["secrets"] {
    return this.#owner.secrets;
  }

  adopt(exchange: LiveExchange): void {
    this.#owner.adopt(exchange);
  }

  openSpool(): Spool {
    return this.#owner.openSpool();
  }
}
