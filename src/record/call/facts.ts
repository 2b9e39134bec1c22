// What a stage asserts, as JSON without numbers, which a record may not hold.
import { type Assertions, type Json, VALUE_ENCODING } from "../../format/index.js";
import { namesOfItem, type Secrets } from "../../redact/index.js";
import { badArgument, misuse } from "../errors.js";

export const RESERVED_FACTS = ["constants", "undeclared", "trace_id", "claim_totals", "value_encoding"];
const MAX_DEPTH = 64;

/** Cuts secrets and withheld data from a text. `name` is its field's name, and `holder` that of its list or map. */
export type CutText = (text: string, name?: string, holder?: string) => string;

export class Facts {
  readonly #secrets: Secrets;
  readonly #facts = new Map<string, Json>();
  readonly #constants = new Map<string, Json>();

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  assert(facts: unknown, constants: unknown = {}): void {
    const [newFacts, newConstants] = [entriesOf("The facts", facts), entriesOf("The constants", constants)];
    // Learn the facts' secrets now, so that they are also cut from the stage's result, which is stored first.
    cleanedEntries([...newFacts, ...newConstants], (...text) => this.#secrets.cutText(...text));
    for (const [name, value] of newFacts) this.#facts.set(name, value);
    for (const [name, value] of newConstants) this.#constants.set(name, value);
  }

  toAssertions(clean: CutText): Assertions {
    const asText = ([name, value]: [string, Json]): [string, string] => [
      name,
      typeof value === "string" ? value : JSON.stringify(value),
    ];
    const constants = Object.fromEntries(cleanedEntries(this.#constants, clean).map(asText));
    return {
      ...Object.fromEntries(cleanedEntries(this.#facts, clean)),
      constants: { ...constants, value_encoding: VALUE_ENCODING },
    };
  }
}

function cleanedEntries(entries: Iterable<[string, Json]>, clean: CutText, holder?: string): [string, Json][] {
  return Array.from(entries, ([name, value]) => [clean(name), cleaned(value, clean, name, holder)]);
}

function cleaned(value: Json, clean: CutText, name?: string, holder?: string): Json {
  if (typeof value === "string") return clean(value, name, holder);
  if (typeof value !== "object" || value === null) return value;
  if (!Array.isArray(value)) return Object.fromEntries(cleanedEntries(Object.entries(value), clean, name ?? holder));
  return value.map((item, i) => cleaned(item, clean, ...namesOfItem(name ?? holder, value[i - 1])));
}

function entriesOf(what: string, object: unknown): [string, Json][] {
  if (typeof object !== "object" || object === null || Array.isArray(object))
    throw badArgument(what, "an object", object);
  const entries = Object.entries(toJson(object, 0) as Record<string, Json>);
  const taken = entries.find(([name]) => RESERVED_FACTS.includes(name));
  if (taken) throw misuse(`${what} may not use the name "${taken[0]}", which the recorder sets.`);
  return entries;
}

function toJson(value: unknown, depth: number): Json {
  if (value === null || value === undefined) return null;
  if (typeof value === "boolean") return value;
  if (typeof value === "function" || depth > MAX_DEPTH)
    throw misuse(`A fact must be data, without functions or cycles, at most ${MAX_DEPTH} deep.`);
  if (typeof value !== "object") return String(value);
  if (value instanceof Date || value instanceof URL) return value.toJSON();
  if (Array.isArray(value) || value instanceof Set) return Array.from(value, (item) => toJson(item, depth + 1));
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(
    entries.flatMap(([name, held]) => (held === undefined ? [] : [[String(name), toJson(held, depth + 1)]])),
  );
}
