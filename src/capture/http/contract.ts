// What capture and the recorder know of each other.

import type { Spool } from "../../files/index.js";
import type { Cut, Exchange, Message } from "../../format/index.js";
import type { CutRules, RedactedBytes } from "../../redact/index.js";

/** Whoever the running code works for: a stage call, or a run outside its stages. */
export interface Owner extends CutRules {
  /** False once its run has closed: its exchanges are then left alone. */
  readonly listening: boolean;
  /** False if bodies are withheld or unwanted: then no byte of one is held, hashed or spooled. */
  readonly keepsBodies: boolean;
  /** Called once for each exchange, as it is created. */
  adopt(exchange: LiveExchange): void;
  /** Somewhere for a body that outgrows memory. May throw, as may the spool's methods. */
  openSpool(): Spool;
  /** A hook failed, or traffic was seen that cannot be captured. */
  fault(reason: string): void;
}

export interface LiveExchange {
  readonly method: string;
  /** Scheme, host and port. */
  readonly origin: string;
  /** With no secret cut, so only for comparing. */
  readonly url: string;
  readonly ended: boolean;
  /** The transport ended it with an error, and not because the application had cancelled it. */
  readonly failed: boolean;
  /** Its response began, and ended before it was whole. */
  readonly brokeOff: boolean;
  /** Called once, synchronously, when the transport is done with it and before the application sees that. */
  onEnd?: () => void;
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
