// Looks for a whole string, such as an order's id, so that A-100 does not find A-1001.

import { Placeholder } from "../format/index.js";
import { parseJson } from "./model-call/json.js";
import type { StoredRun } from "./run.js";
import { MAX_DEPTH, MAX_LAYERS, Search, searchRun } from "./search.js";

const decoder = new TextDecoder();

/** Whether some string of the run is exactly `text`. If none was found but there may be one, returns the reason. */
export function hasString(run: StoredRun, text: string): Promise<boolean | string> {
  return searchRun(run, new StringSearch(text));
}

class StringSearch extends Search {
  constructor(private readonly wanted: string) {
    super();
  }

  finds(value: unknown, layer = 0, depth = 0): boolean {
    if (typeof value === "string") return value === this.wanted || this.findsInJson(value, layer);
    if (typeof value !== "object" || value === null || value instanceof Placeholder) return false;
    if (value instanceof Uint8Array || value instanceof ArrayBuffer) return this.finds(decoder.decode(value), layer);
    if (depth > MAX_DEPTH) this.doubt("it holds data that is nested too deeply");
    if (depth > MAX_DEPTH || ArrayBuffer.isView(value)) return false;
    // A Map's keys are data. An object's are the names of its members.
    const items = value instanceof Map || value instanceof Set ? [...value] : Object.values(value);
    return items.some((item) => this.finds(item, layer, depth + 1));
  }

  /** A body, a tool's arguments, a cached value or a `jsonb` column. */
  private findsInJson(text: string, layer: number): boolean {
    if (layer === MAX_LAYERS || !/^\s*["[{]/.test(text)) return false;
    const isSpelledOut = text.includes(`"${this.wanted}"`);
    if (!isSpelledOut && !text.includes("\\")) return false;
    const json = parseJson(text);
    if (json === undefined && isSpelledOut)
      this.doubt("it has that string in quotes, in a text that is not whole JSON");
    return this.finds(json, layer + 1);
  }
}
