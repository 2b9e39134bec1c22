// Values that stand under a credential's name, in a structure or in text: JSON, XML, a URL, a connection string, a log.
import { cookieSecrets } from "./cookies.js";
import { type QuotedString, stringAt, stringsWithin } from "./json-text.js";
import { isCut, isStandIn, looksLikePassword, looksRandom, namesItself } from "./looks.js";
import {
  isCredential,
  isHeldCredential,
  mayHoldCredentials,
  mayNameCredential,
  namesCookies,
  saysNothing,
  secretParts,
  surelyNamesCredential,
} from "./names.js";
import type { Recognised } from "./recognised.js";
import { shift } from "./spans.js";
import { percentDecode } from "./spellings.js";
import { managedSecret } from "./vaults.js";

/** The secrets of a field's value. `holder` is the name of the list or map that it lies in. */
export function inField(value: string, name: string | undefined, holder?: string): Recognised[] {
  if (saysNothing(name) && saysNothing(holder)) return [];
  if (name === "SecretString" && !isCut(value)) return [managedSecret(value, { start: 0, end: value.length })];
  const cookies = namesCookies(name ?? "") || (name === undefined && namesCookies(holder ?? ""));
  if (cookies && /=[^=]/.test(value)) return cookieSecrets(value);
  const isSecret =
    (name !== undefined && isCredential(name, value, "field")) ||
    (holder !== undefined && isHeldCredential(holder, name, value));
  return isSecret ? [named(value, 0, value.length)] : [];
}

function named(value: string, start: number, end: number): Recognised {
  return { rule: "named-credential", start, end, guesses: secretParts(value) };
}

const NAME =
  /(?<=(?:\\u00[\da-f]{2}|\\[nrt]|^|[^\w.\\-])((?:(?:api|access|secret) (?=key))?[\w.-]{1,80})(\\{0,15}["'])?(?:\*\*)? {0,40}.)/iy;
const ELEMENT = /(?<=>(?:<!\[CDATA\[([^<>]{1,16384})\]\]>|([^<>]{1,16384}))(<\\*\/(?:\w+:)?([\w.-]{1,80})>))/y;
const SPACE = /(?:[=>]|(?:\s|\\+[nrt]){0,40})?\s?(?:\*\* )?`?/y;
/** A real password may have brackets too, so in data a stand-in must also say that it is one. */
const SPEAKS_OF_ITSELF = /pass|key|token|secret|redacted|xxx|\*{3}|^\.{3}$|^\$\{|^\{\{/i;
/** A connection string quotes a value in braces. */
const BRACED = /^\{[^{}\n"]{1,256}\};/;
const VALUE_OF_PAIR = /\\{0,15}"[Vv]alue\\{0,15}": ?/y;
/** In a list of log probabilities, `token` is a piece of ordinary text. */
const LOG_PROBABILITY = /\s*,\s*\\*"(?:log_?prob|token_?id|bytes)/iy;

function skip(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}

/** Reads the values of one text. It keeps track of what it has read, so that no part is read over and over. */
export class NamedValues {
  readonly #text: string;
  #containerEnd = 0;
  #bareEnd = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** The secrets, if any, under the name whose separator ends at `markEnd`. */
  read(markEnd: number): Recognised[] {
    const text = this.#text;
    const separator = text[markEnd - 1];
    if (separator === ">") return this.#element(markEnd);
    NAME.lastIndex = markEnd;
    const { 1: name, 2: quote = "" } = NAME.exec(text) ?? [];
    if (name === undefined || saysNothing(name)) return [];
    const at = skip(SPACE, text, markEnd);
    // A header as a pair: ["x-api-key", "…"], or { "name": "x-api-key", "value": "…" }.
    if (separator === ",") {
      const valueAt = skip(VALUE_OF_PAIR, text, at);
      return (valueAt > at ? this.#quoted(valueAt, name, undefined) : this.#quoted(at, undefined, name)) ?? [];
    }
    if (text[at] === "{" && separator === "=" && at === markEnd && BRACED.test(text.slice(at, at + 260))) {
      const value = text.slice(at + 1, text.indexOf("}", at));
      return namesItself(value) ? [] : shift(inField(value, name), at + 1);
    }
    if (text[at] === "[" || text[at] === "{") return this.#container(at, name);
    const quoted = this.#quoted(at, name, undefined, quote === "");
    const before = text.slice(0, markEnd - 1 - name.length);
    return (
      quoted ?? (quote === "" ? this.#bare(at, name, separator === "=" && at === markEnd ? before : undefined) : [])
    );
  }

  #element(markEnd: number): Recognised[] {
    ELEMENT.lastIndex = markEnd;
    const { 1: data, 2: plain, 3: closing = "", 4: name } = ELEMENT.exec(this.#text) ?? [];
    const written = data ?? plain ?? "";
    const value = written.trim();
    const start = markEnd - closing.length - (data ? "]]>".length : 0) - written.trimStart().length;
    return isStandIn(value) ? [] : shift(inField(value, name), start);
  }

  /** `inCode`: the name has no quotes, so this is a program or a manual rather than data. */
  #quoted(at: number, name: string | undefined, holder: string | undefined, inCode = false): Recognised[] | undefined {
    const string = stringAt(this.#text, at);
    if (string === undefined) return undefined;
    const isExample =
      inCode && (isStandIn(string.value) || namesItself(string.value) || /^[A-Z_]+$|^[\s,:+)\]}]/.test(string.value));
    return isExample || skip(LOG_PROBABILITY, this.#text, string.next) > string.next
      ? []
      : this.#judge(string, name, holder);
  }

  #container(at: number, holder: string): Recognised[] {
    if (at < this.#containerEnd || !mayHoldCredentials(holder)) return [];
    const { strings, end } = stringsWithin(this.#text, at);
    this.#containerEnd = end;
    return strings.flatMap((string) => this.#judge(string, string.name ?? itemName(holder), holder));
  }

  #judge({ value, start, end }: QuotedString, name: string | undefined, holder: string | undefined): Recognised[] {
    const found = isStandIn(value) && SPEAKS_OF_ITSELF.test(value) ? [] : inField(value, name, holder);
    if (value.length === end - start) return shift(found, start);
    // Its escapes have moved the offsets.
    return found.map((secret) => ({ ...secret, start, end }));
  }

  /** A value with no quotes. `before` is the text up to its name, if it is written as `name=value`. */
  #bare(at: number, name: string, before: string | undefined): Recognised[] {
    const syntax = syntaxOf(name, before);
    const isPlainKey = syntax !== "query" && syntax !== "variable" && !mayHoldCredentials(name);
    if (at < this.#bareEnd || isPlainKey) return [];
    const end = skip(namesCookies(name) && syntax === "prose" ? BARE.line : BARE[syntax], this.#text, at);
    const written = this.#text.slice(at, end).replace(/(?<=\w)[.)\]}]{1,3}$/, "");
    this.#bareEnd = end;
    if (namesCookies(name)) return shift(inField(written, name), at);
    const value = syntax === "query" ? percentDecode(written) : written;
    if (isStandIn(value) || (namesItself(value) && syntax !== "setting")) return [];
    // A form's first field, like a connection string's, has only what follows to tell it from prose.
    const isListed =
      syntax !== "prose" || (before !== undefined && /^(&|;\s?)[\w ]+=/.test(this.#text.slice(end, end + 40)));
    const looksSecret = isListed || looksSecretInProse(name, value);
    const isSecret =
      isCredential(name, value, syntax === "query" ? "query" : "environment") && looksSecret && !CODE.test(value);
    return isSecret ? [{ ...named(value, at, at + written.length), guesses: [...secretParts(value), written] }] : [];
  }
}

/** A list's items go by its name, as in `{ authorization: ["…"] }`, unless that is a plural such as `apiKeys`. */
function itemName(list: string | undefined): string | undefined {
  return list !== undefined && !list.endsWith("s") && mayNameCredential(list) ? list : undefined;
}

/** The name and the holder that a string in a list is judged by. Headers are also listed as a name, then a value. */
export function namesOfItem(list: string | undefined, previous: unknown): [string | undefined, string | undefined] {
  const follows = typeof previous === "string" && /^[\w-]{3,40}$/.test(previous) && mayHoldCredentials(previous);
  return [itemName(list), follows ? previous : list];
}

/** The `value` of `{ name: "x-api-key", value: "…" }` goes by that name. */
export function nameOfField(key: string, fields: readonly [string, unknown][]): string {
  if (key !== "value" && key !== "Value") return key;
  const label = fields.find(([other]) => /^(name|key)$/i.test(other))?.[1];
  return typeof label === "string" && mayNameCredential(label) ? label : key;
}

type Syntax = "query" | "setting" | "variable" | "prose";

/** What a value may hold. A URL is passed over, as it has names of its own. */
const BARE = {
  query: /(?:[^\s"'<>)&#\\`]|\\+\/){1,16384}/y,
  setting: /(?:[^\s"<>;\\`]|\\+\/){1,16384}/y,
  variable: /(?!\w+:\/\/)(?:[^\s"'<>;\\`]|\\+\/){1,16384}/y,
  prose: /(?!\w+:\/\/)(?:(?:Bearer|Basic|Token) )?(?:[^\s"'<>&;,\\`]|\\+\/){1,16384}/y,
  line: /[^\r\n"\\]{1,16384}/y,
};
/** Such as `process.env.API_KEY`, `getToken(2)` or `$(cat key)`. */
const CODE = /^[$=]?[A-Za-z_.]*\d{0,3}[A-Za-z_]*[([{]|^(?:[a-z_]+\.)+[A-Za-z_]+\d{0,3}[!;]?$/;

function syntaxOf(name: string, before: string | undefined): Syntax {
  if (before === undefined) return "prose";
  const lead = before.slice(-6);
  if (/(?:[?&#]|&amp;|\\u0026)$/.test(lead)) return "query";
  if (/\S; ?$/.test(lead)) return "setting";
  return /^[A-Z][A-Z\d_]+$/.test(name) ? "variable" : "prose";
}

/** "Password: see below" and `token: string` are no secrets. */
function looksSecretInProse(name: string, value: string): boolean {
  return secretParts(value).some(looksRandom) || (surelyNamesCredential(name) && looksLikePassword(value));
}
