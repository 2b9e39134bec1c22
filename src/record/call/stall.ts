// When a response breaks off, the AI SDK calls none of its callbacks, so a `hold()` that one of them should release
// stays held. Such a call has stalled, and its run need not wait for it until `closeTimeout`.

import type { LiveExchange } from "../../capture/index.js";
import { setTimeout } from "../timers.js";
import type { CallState } from "./states.js";

/** How long a client gets to retry after a response has broken off. */
const RETRY_GRACE_MS = 2000;

interface HeldCall {
  state: CallState;
  holds: number;
  exchanges: readonly LiveExchange[];
  run: { onChange: (() => void) | undefined };
}

const notRetried = new WeakSet<LiveExchange>();

/** Whether the call is still held although its last response broke off and no retry followed. */
export function hasStalled(call: HeldCall): boolean {
  return call.holds > 0 && notRetried.has(call.exchanges.at(-1) as LiveExchange);
}

/** To be called when one of the call's exchanges has ended. */
export function watchForStall(call: HeldCall, exchange: LiveExchange): void {
  if (!exchange.brokeOff || call.holds === 0) return;
  setTimeout(() => {
    if (call.state === "returned" && call.exchanges.every(({ ended }) => ended)) notRetried.add(exchange);
    call.run.onChange?.();
  }, RETRY_GRACE_MS).unref();
}
