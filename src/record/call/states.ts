// The states of a stage call, and the events that move it from one to the next.

export type CallState =
  /** The stage's function has not returned, or its promise has not settled. */
  | "running"
  /** The function returned a lazy thenable, such as a query, that nobody has awaited yet. */
  | "unawaited"
  /** The result is known. The call may still wait for a stream, a file, a `hold()` or its exchanges. */
  | "returned"
  /** The call is over, and its exchanges are handing over the bytes that they have. */
  | "collecting"
  /** Nothing more is captured. The record is written on entering this state. */
  | "ended";

export type CallEvent = "defer" | "await" | "return" | "complete" | "throw" | "abandon" | "collected";

/** An event that a state does not list is ignored, such as a throw after the record has been written. */
export const TRANSITIONS: Record<CallState, Partial<Record<CallEvent, CallState>>> = {
  running: { defer: "unawaited", return: "returned", throw: "collecting", abandon: "collecting" },
  unawaited: { await: "running", return: "returned", throw: "collecting", abandon: "collecting" },
  returned: { complete: "collecting", throw: "collecting", abandon: "collecting" },
  collecting: { collected: "ended" },
  ended: {},
};
