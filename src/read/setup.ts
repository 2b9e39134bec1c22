// A run's setup: the versions, settings and models that it worked with. `changes` compares these from run to run.

import { CLOSING_STAGE, type StageRecord } from "../format/index.js";
import { isPlainObject } from "../util/index.js";

/** `subject` is the instrument's id, or for `model` the model that was requested. */
export type SetupItem = [stage: string, subject: string, what: "version" | "config" | "model", value: unknown];

/** Collects the distinct items of one run. */
export class Setup {
  readonly #items = new Set<string>();

  addInstrument(record: StageRecord): void {
    const { stage, instrument } = record;
    if (stage.name === CLOSING_STAGE) return;
    this.#add([stage.name, instrument.id, "version", instrument.version]);
    this.#add([stage.name, instrument.id, "config", plainSettings(record)]);
  }

  /** A call whose answer names no model says nothing of which one answered. */
  addModel(stage: string, requested: string | null, answering: string | null): void {
    if (answering !== null) this.#add([stage, requested ?? "", "model", answering]);
  }

  /** A JSON list. Most runs of a store have the same text, which a Parquet column stores once. */
  toString(): string {
    return `[${[...this.#items]}]`;
  }

  #add(item: SetupItem): void {
    this.#items.add(JSON.stringify(item));
  }
}

/**
 * An instrument's settings as ordinary JSON, with numbers as numbers and keys in one order. What JSON cannot hold keeps
 * its tag from the value encoding. Another writer's record has only the settings' digest.
 */
export function plainSettings({ instrument, stagewire }: StageRecord): unknown {
  return stagewire ? untagged(stagewire.config) : instrument.config_digest;
}

function untagged(json: unknown): unknown {
  if (Array.isArray(json)) return json.map(untagged);
  if (!isPlainObject(json)) return json;
  if (typeof json.$n === "string" && Number.isFinite(Number(json.$n))) return Number(json.$n);
  if (typeof json.$numbers === "string") return json.$numbers.split(",").map(($n) => untagged({ $n }));
  const members = Object.entries(json).filter(([key]) => key !== "$order");
  return Object.fromEntries(members.map(([key, value]) => [key, untagged(value)]));
}
