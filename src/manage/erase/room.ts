// A tombstone needs a little room, and a full disk is a common reason to erase.

import { dropCatalog } from "../../catalog/index.js";
import type { Store } from "../../read/index.js";
import { codeOf } from "../../util/index.js";

export function isFull(error: unknown): boolean {
  return codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT";
}

export class Room {
  readonly #store: Store;
  readonly #doomed: string[];
  #tries = 0;

  /** `doomed` are the runs that are about to be erased. */
  constructor(store: Store, doomed: readonly string[]) {
    this.#store = store;
    this.#doomed = [...doomed];
  }

  /**
   * Repeats `write` until it fits. The catalog goes first, since the next `seal` builds it again. Only then do a few
   * of the doomed runs go ahead of their tombstones.
   */
  async makeFor(write: () => Promise<unknown>): Promise<void> {
    try {
      await write();
    } catch (error) {
      if (!isFull(error) || (this.#tries > 0 && this.#doomed.length === 0)) throw error;
      if (this.#tries === 0) await dropCatalog(this.#store);
      else for (const id of this.#doomed.splice(0, 2 ** (this.#tries - 1))) await this.#store.run(id).files.remove("");
      this.#tries++;
      await this.makeFor(write);
    }
  }
}
