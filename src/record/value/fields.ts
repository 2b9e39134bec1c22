// An object's own properties, read without running a getter.

import { isHiddenProperty, Placeholder } from "../../format/index.js";
import { hasUnseenState } from "./classes.js";
import { listKeys } from "./heap.js";
import { dataProperty, isProxied, ownValue, types } from "./kinds.js";

const { inspect } = process.getBuiltinModule("node:util");

export type Property = [key: string, value: unknown];

const HIDDEN = new Placeholder("hidden");
const PRIVATE: Property = ["#private", new Placeholder("private")];

/** Not enumerable, yet an error's data. */
const OF_ERRORS = new Set(["name", "cause", "errors"]);
/** Not enumerable, and no part of the value. */
const BOOKKEEPING = new Set<PropertyKey>([
  ...["length", "lastIndex", "stack"],
  // What the clients of OpenAI, Anthropic and Gemini hang on an answer.
  ...["_request_id", "output_parsed", "_initialPromptTokenCount", "initialPromptTokenCount"],
]);

/** The enumerable properties, and an error's message. */
export function propertiesOf(object: object): Property[] {
  const fields = listKeys(object, Object.keys).map((key): Property => [key, ownValue(object, key)]);
  return types.isNativeError(object) ? [...new Map([["message", dataProperty(object, "message")], ...fields])] : fields;
}

/** The fast path: the fields of an object that `JSON.parse` could have made, or `undefined` for any other object. */
export function fieldsOfLiteral(object: object): Property[] | undefined {
  if (types.isProxy(object) || Array.isArray(object) || Object.getPrototypeOf(object) !== Object.prototype)
    return undefined;
  const fields: Property[] = [];
  const names = listKeys(object, Object.getOwnPropertyNames);
  for (const key of names) {
    const descriptor = Object.getOwnPropertyDescriptor(object, key);
    if (!descriptor?.enumerable || !("value" in descriptor)) return undefined;
    fields.push([key, descriptor.value]);
  }
  return Object.getOwnPropertySymbols(object).length === 0 ? fields : undefined;
}

/** All that an object holds besides `fields`. A hidden property is named but not read, as it is often a client or a key. */
export function extraPropertiesOf(object: object, fields: readonly Property[] = []): Property[] {
  const more: Property[] = hasUnseenState(object) ? [PRIVATE] : [];
  for (const key of otherNames(object, fields)) {
    const isData = Object.prototype.propertyIsEnumerable.call(object, key) || OF_ERRORS.has(key);
    if (isData) more.push([key, ownValue(object, key)]);
    else if (!BOOKKEEPING.has(key)) more.push(...hidden(key, ownValue(object, key)));
  }
  for (const symbol of Object.getOwnPropertySymbols(object)) {
    const held = ownValue(object, symbol);
    // Libraries brand their objects with `true` under a symbol.
    if (held !== true) more.push(...hidden(String(symbol), held));
  }
  return more;
}

function hidden(key: string, held: unknown): Property[] {
  if (typeof held === "function") return [];
  // A value that was decoded keeps the placeholders that it came with.
  return [[key, !isProxied(Object(held)) && isHiddenProperty(held) ? held : HIDDEN]];
}

function otherNames(object: object, fields: readonly Property[]): string[] {
  if (Array.isArray(object) && isLongAndBare(object)) return [];
  const names = Object.getOwnPropertyNames(object);
  // Indices come first, then `length`, then the rest.
  if (Array.isArray(object)) return names.slice(names.lastIndexOf("length") + 1);
  if (names.length === fields.length && !types.isNativeError(object)) return [];
  const taken = new Set(fields.map(([key]) => key));
  return names.filter((name) => !taken.has(name));
}

const ONLY_NAMES = {
  maxArrayLength: 0,
  showHidden: true,
  depth: 0,
  customInspect: false,
  colors: false,
  compact: 3,
  breakLength: Infinity,
};

/** Whether a long array has only its items. `inspect` can tell without making a string of each index, as listing keys does. */
function isLongAndBare(list: unknown[]): boolean {
  if (list.length < 256 || Object.getPrototypeOf(list) !== Array.prototype) return false;
  if (Object.getOwnPropertySymbols(list).length > 0) return false;
  return /^\[ \.\.\. [\d_]+ more items, \[length\]: [\d_]+ \]$/.test(inspect(list, ONLY_NAMES));
}
