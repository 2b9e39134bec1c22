// A run's stage calls: their numbers, and those that are still open.
import type { CallNode } from "./lineage.js";

export interface OpenCall {
  /** Whether the run need not wait for it. */
  readonly isIdle: boolean;
  /** Ends it now, because the run is closing. */
  abandon(reason: string): void;
}

export class OpenCalls {
  begun = 0;
  /** Of the calls that are inside no other. */
  lastBegun: CallNode | undefined;
  readonly #open = new Set<OpenCall>();
  readonly #counts = new Map<string, number>();
  readonly #onEnd: () => void;

  constructor(onEnd: () => void) {
    this.#onEnd = onEnd;
  }

  get open(): number {
    return this.#open.size;
  }

  get areIdle(): boolean {
    for (const call of this.#open) if (!call.isIdle) return false;
    return true;
  }

  /** Numbers a new call: `order` counts all calls of the run, and `instance` those of this stage. */
  count(stage: string, node: CallNode, isNested: boolean): { order: number; instance?: string } {
    if (!isNested) this.lastBegun = node;
    const count = (this.#counts.get(stage) ?? 0) + 1;
    this.#counts.set(stage, count);
    return { order: ++this.begun, instance: count > 1 ? String(count) : undefined };
  }

  begin(call: OpenCall): void {
    this.#open.add(call);
  }

  end(call: OpenCall): void {
    this.#open.delete(call);
    this.#onEnd();
  }

  abandonAll(because: string): void {
    // Children first, so that each is recorded before the call that it was made in.
    const open = [...this.#open].reverse();
    // Close idle calls first. Closing a busy call adds a gap, which the next record would have to declare.
    for (const call of [...open.filter(({ isIdle }) => isIdle), ...open]) call.abandon(because);
  }
}
