// Keeps replays as runs in another store, which can be replayed in turn.
import { randomBytes } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { ReplayError, type SourceRun } from "../diff/index.js";
import { isLitter, KEYS_FOLDER } from "../files/index.js";
import type { RunOptions } from "../record/index.js";
import { messageOf } from "../util/index.js";

const SUFFIX = /-replay-[\da-f]{8}$/;

/** The id that the run's code saw. In a replay of a replay, that is still the first run's. */
export function shownRunId({ run, citation }: SourceRun): string {
  return (run.records[0]?.record.stagewire?.replay_of ?? citation).id.replace(SUFFIX, "");
}

export function replayId(shown: string): string {
  return `${shown.slice(0, 90)}-replay-${randomBytes(4).toString("hex")}`;
}

/** How the replay of one run is recorded, and then kept. */
export interface Keeper {
  storage: Pick<RunOptions, "packed" | "encrypt">;
  keep(from: string, id: string): void;
}

export class Baseline {
  readonly #store: string;

  constructor(store: string) {
    if (store.includes("://"))
      throw new ReplayError("bad-option", "--out takes a folder on this machine. Push that to a bucket afterwards.");
    this.#store = resolve(store);
    try {
      mkdirSync(this.#store, { recursive: true, mode: 0o700 });
    } catch (cause) {
      throw new ReplayError("bad-option", `The folder of --out cannot be made: ${messageOf(cause)}`, { cause });
    }
    // Old runs among the new ones would be replayed too, and fail for the very change that the baseline accepts.
    if (readdirSync(this.#store).some((name) => !name.startsWith(".") && !isLitter(name))) {
      const problem = `${store} is not empty, and a baseline must hold only its own replays`;
      throw new ReplayError("bad-option", `${problem}. Give --out a new folder, or empty this one.`);
    }
  }

  /** A replay is packed, and encrypted to whomever its source is. */
  async keeperFor({ store, citation: { id } }: SourceRun): Promise<Keeper> {
    const isEncrypted = store !== undefined && (await store.keyring.header(id)) !== undefined;
    const encrypt = isEncrypted ? { to: await store.keyring.recipientsOf(id) } : undefined;
    return { storage: { packed: true, encrypt }, keep: (from, replay) => this.#keep(from, replay) };
  }

  /** Copies a run and its continuations from the temporary store `from`. Keys go first, so that no run lacks its own. */
  #keep(from: string, id: string): void {
    for (const folder of [KEYS_FOLDER, ""]) {
      if (folder && !readdirSync(from).includes(folder)) continue;
      mkdirSync(join(this.#store, folder), { recursive: true, mode: 0o700 });
      for (const name of readdirSync(join(from, folder)).filter((each) => each.startsWith(id)))
        copyFileSync(join(from, folder, name), join(this.#store, folder, name));
    }
  }
}
