// The interface between capture and the recorder: who owns an exchange, what the owner gets, and how faults reach it.
import { AsyncLocalStorage } from "node:async_hooks";
import type { Spool } from "../../files/index.js";
import type { Cut, Exchange, Message } from "../../format/index.js";
import type { CutRules, RedactedBytes } from "../../redact/index.js";
import { processWide } from "../../util/index.js";

/** The stage call in which the current code runs, or the run if the code is outside any stage. */
export interface Owner extends CutRules {
  /** False once it has no use for exchanges, which are then left alone. */
  readonly listening: boolean;
  /** False if bodies are withheld or unwanted: then no byte of one is held, hashed or spooled. */
  readonly keepsBodies: boolean;
  /** Its run's clock. Default: the system's. */
  readonly now?: () => number;
  readonly texts?: BodyWatcher;
  /** Called once for each exchange, as it is created. */
  adopt(exchange: LiveExchange): void;
  /** Somewhere for a body that outgrows memory. May throw, as may the spool's methods. */
  openSpool(): Spool;
  /** A hook failed, or traffic was seen that cannot be captured. */
  fault(reason: string): void;
  /** It used a socket, a child process or a worker whose traffic is not recorded. */
  crossed?(crossing: Crossing): void;
}

export interface Crossing {
  kind: "socket" | "process" | "worker";
  /** An address such as `tcp://db:3306`, or the name of a program or a script. */
  peer: string;
  /** Why it was not recorded, if there is more to say than that no adapter knows it. */
  why?: string;
  /** Set if the traffic turns out to have been the handshake of a connection that is recorded, or a tracer's own work. */
  excused?: boolean;
}

export interface PassingMessage {
  readonly bodyLength: number;
  field(name: string): string | undefined;
}

/** Sees bodies as they pass, before any secret is cut. The bytes are valid only during the call. */
export interface BodyWatcher {
  /** A request's target, or a piece of the body of `message`. */
  sending(bytes: Uint8Array, message?: PassingMessage): void;
  /** A piece of a response or of a served request, unless it is withheld. */
  receiving(bytes: Uint8Array, message: PassingMessage): void;
  served(message: PassingMessage): void;
}

export interface LiveExchange {
  readonly method: string;
  /** Scheme, host and port. */
  readonly origin: string;
  /** As in a record's exchange. Both are known by the time that it ends. */
  readonly peer?: string;
  readonly via?: string;
  /** Its secrets are not cut, so it must never be stored. */
  readonly url: string;
  readonly ended: boolean;
  /** Undefined unless its path is that of a tracer's API. Then it turns true once the body shows a tracer's batch. */
  readonly isTelemetry?: boolean;
  /** No more of its request will go out. */
  readonly isSent: boolean;
  /** Its request has not gone out yet: it waits for a connection, or for its body. */
  readonly isWaiting: boolean;
  /** The transport ended it with an error, and not because the application had cancelled it. */
  readonly failed: boolean;
  /** Its response began, and ended before it was whole. */
  readonly brokeOff: boolean;
  /** Called once, synchronously, when the transport is done with it and before the application sees that. */
  onEnd?: () => void;
  /** Of both bodies, so far. */
  readonly bodyBytes: number;
  /** Frees the memory of an ended exchange's bodies. Never throws. */
  moveToSpool(): void;
  /** For an exchange that no record will hold. Never throws. */
  dropBodies(): void;
  /** Stops capture and gives what came so far, with secrets cut. Synchronous. Never throws. Called at most once. */
  finalize(): FinalExchange;
}

export interface FinalExchange extends Omit<Exchange, "request" | "response"> {
  request: FinalMessage;
  response?: FinalMessage;
}

export interface FinalMessage extends Omit<Message, "body" | "framing"> {
  body?: RedactedBytes & { mediaType: string };
  framing?: { bytes: Uint8Array; cuts: Cut[] };
}

interface Context {
  /** The owner of the current async context. */
  owners: AsyncLocalStorage<Owner | undefined>;
  /** One callback for each open run. All are told of an exchange whose owner cannot be known. */
  witnesses: Set<(method: string, origin: string) => void>;
}

let cached: Context | undefined;

export function context(): Context {
  cached ??= processWide<Context>("context", () => ({ owners: new AsyncLocalStorage(), witnesses: new Set() }));
  return cached;
}

/** An error's code or class. Never its message, which may quote what was sent. */
export function describeError(error: unknown): string {
  const { code, name } = Object(error) as { code?: unknown; name?: unknown };
  const label = typeof code === "string" ? code : name;
  return typeof label === "string" && /^\w{1,64}$/.test(label) ? label : "an error";
}

/** Tells the owner of a fault, which is a reason or what a hook threw. Never throws. */
export function reportFault(owner: Owner | undefined, fault: unknown): void {
  try {
    owner?.fault(typeof fault === "string" ? fault : `a capture hook failed (${describeError(fault)})`);
  } catch {
    // There is no one left to tell, and the application must not hear of it.
  }
}

/** Runs a hook's own work, so that a fault in it becomes the owner's gap and never the application's error. */
export function guarded<T>(owner: Owner | undefined, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    reportFault(owner, error);
    return undefined;
  }
}
