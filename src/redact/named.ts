// Finds credentials that stand under their name in text: JSON, XML, a URL, a connection string, source code or a log.
// There is one reader for each syntax. test/redact/named.test.ts runs the examples that stand above each.
import { confirmationsIn } from "./confirmations.js";
import { itemName, secretsInField } from "./fields.js";
import { type QuotedString, stringAt, stringsWithin } from "./json-text.js";
import { isCredentialWord, isExampleValue, looksLikePassword, looksRandom } from "./looks.js";
import {
  isCredential,
  isOrdinaryName,
  mayHoldCredentials,
  namesCookies,
  secretParts,
  separatorsAfterNames,
  surelyNamesCredential,
} from "./names.js";
import { readOAuthCode } from "./oauth.js";
import { type Recognised, shift } from "./spans.js";
import { percentDecode } from "./spellings.js";

/** Looks back from a separator for the name before it, and for the quote that closes the name. */
const NAME =
  /(?<=(?:\\u00[\da-f]{2}|\\[nrt]|^|[^\w.\\-])((?:(?:api|access|secret) (?=key))?[\w.-]{1,80})(\\{0,15}["'])?(?:\*\*)? {0,40}.)/iy;
/** What may lie between a separator and its value: the rest of `=>` or `==`, white space and Markdown. */
const SPACE = /(?:[=>]|(?:\s|\\+[nrt]){0,40})?\s?(?:\*\* )?`?/y;

export function namedSecrets(text: string): Recognised[] {
  // Where the last list and the last unquoted value ended. Nothing is read twice, which keeps the time linear.
  const readUpTo = { container: 0, unquoted: 0 };

  function readAfter(separatorEnd: number): Recognised[] {
    const separator = text[separatorEnd - 1];
    if (separator === ">") return readElement(text, separatorEnd);
    NAME.lastIndex = separatorEnd;
    const { 1: name, 2: nameQuote } = NAME.exec(text) ?? [];
    if (name === "code" && separator !== ",") return readOAuthCode(text, separatorEnd);
    if (name === undefined || isOrdinaryName(name)) return [];
    const at = skip(SPACE, text, separatorEnd);
    if (separator === ",") return readPair(text, at, name);

    const isAssignment = separator === "=" && at === separatorEnd;
    if (isAssignment && text[at] === "{" && BRACED.test(text.slice(at, at + 260))) return readBraced(text, at, name);
    if (text[at] === "[" || text[at] === "{") return readContainer(text, at, name, readUpTo);
    const string = stringAt(text, at);
    if (string) return nameQuote ? readJsonString(text, string, name) : readLiteral(text, string, name);
    if (nameQuote) return [];
    const syntax = isAssignment ? assignmentSyntax(text, at - 1 - name.length, name) : "prose";
    return readUnquoted(text, at, name, syntax, readUpTo);
  }
  const found = separatorsAfterNames(text).flatMap(readAfter);
  return found.concat(confirmationsIn(text, found));
}

/** Looks back from the `>` of a closing tag. */
const ELEMENT = /(?<=>(?:<!\[CDATA\[([^<>]{1,16384})\]\]>|([^<>]{1,16384}))(<\\*\/(?:\w+:)?([\w.-]{1,80})>))/y;

/**
 * An XML element.
 * Matches: <Password>hunter2</Password>
 * Not: <Password>${DB_PASSWORD}</Password>
 */
function readElement(text: string, tagEnd: number): Recognised[] {
  ELEMENT.lastIndex = tagEnd;
  const { 1: cdata, 2: plain, 3: closingTag = "", 4: name } = ELEMENT.exec(text) ?? [];
  const content = cdata ?? plain ?? "";
  const value = content.trim();
  const start = tagEnd - closingTag.length - (cdata ? "]]>".length : 0) - content.trimStart().length;
  return isExampleValue(value) ? [] : shift(secretsInField(value, name), start);
}

const VALUE_MEMBER = /\\{0,15}"[Vv]alue\\{0,15}": ?/y;

/**
 * A header written as a pair. In a plain list, the next string is a secret only if it looks random.
 * Matches: {"name": "x-api-key", "value": "hunter2"}
 * Matches: ["x-api-key", "q7Rk2Vx9Lm4Tz8Wb"]
 * Not: ["password", "username"]
 */
function readPair(text: string, at: number, name: string): Recognised[] {
  const valueAt = skip(VALUE_MEMBER, text, at);
  const string = stringAt(text, valueAt);
  if (string === undefined) return [];
  return valueAt > at ? readJsonString(text, string, name) : readJsonString(text, string, undefined, name);
}

const BRACED = /^\{[^{}\n"]{1,256}\};/;

/**
 * A value in braces, as an ODBC connection string quotes it.
 * Matches: Uid=app;Pwd={hunter2};
 * Not: Uid=app;Pwd={your_password};
 */
function readBraced(text: string, at: number, name: string): Recognised[] {
  const value = text.slice(at + 1, text.indexOf("}", at));
  return isCredentialWord(value) ? [] : shift(secretsInField(value, name), at + 1);
}

/**
 * A list or map of credentials.
 * Matches: {"apiKeys": ["q7Rk2Vx9Lm4Tz8Wb"]}
 * Not: {"apiKeys": ["staging", "production"]}
 */
function readContainer(text: string, at: number, holder: string, readUpTo: { container: number }): Recognised[] {
  if (at < readUpTo.container || !mayHoldCredentials(holder)) return [];
  const { strings, end } = stringsWithin(text, at);
  readUpTo.container = end;
  return strings.flatMap((string) => secretsInString(string, string.name ?? itemName(holder), holder));
}

const LOG_PROBABILITY = /\s*,\s*\\*"(?:log_?prob|token_?id|bytes)/iy;

/**
 * A string in data. Beside a log probability, a `token` is a piece of a model's text.
 * Matches: {"password": "hunter2"}
 * Not: {"token": "q7Rk2Vx9Lm4Tz8Wb", "logprob": -0.5}
 */
function readJsonString(text: string, string: QuotedString, name?: string, holder?: string): Recognised[] {
  return skip(LOG_PROBABILITY, text, string.next) > string.next ? [] : secretsInString(string, name, holder);
}

/** The name of a variable, or the code between two strings, as in `"password: " + value + "."`. */
const NO_LITERAL = /^[A-Z_]+$|^[\s,:+)\]}]/;

/**
 * A string under a name without quotes. That is source code or a manual, where values are often examples.
 * Matches: connect({ password: "hunter2" })
 * Not: connect({ password: "my-password" })
 */
function readLiteral(text: string, string: QuotedString, name: string): Recognised[] {
  const isExample = isExampleValue(string.value) || isCredentialWord(string.value) || NO_LITERAL.test(string.value);
  return isExample ? [] : readJsonString(text, string, name);
}

/** A real password may be in brackets too, so in data a value is an example only if it also holds one of these. */
const EXAMPLE_WORD = /pass|key|token|secret|redacted|xxx|\*{3}|^\.{3}$|^\$\{|^\{\{/i;

function secretsInString({ value, start, end }: QuotedString, name?: string, holder?: string): Recognised[] {
  const found = isExampleValue(value) && EXAMPLE_WORD.test(value) ? [] : secretsInField(value, name, holder);
  // Escapes move the offsets inside a string, so a string with any is cut whole.
  const hasEscapes = value.length !== end - start;
  return hasEscapes ? found.map((secret) => ({ ...secret, start, end })) : shift(found, start);
}

/** `prose` is `name: value`, and `assignment` is a `name=value` that is none of the first three. */
type Syntax = "query" | "setting" | "variable" | "assignment" | "prose";

function assignmentSyntax(text: string, nameStart: number, name: string): Syntax {
  const before = text.slice(Math.max(0, nameStart - 6), nameStart);
  if (/(?:[?&#]|&amp;|\\u0026)$/.test(before)) return "query";
  if (/\S; ?$/.test(before)) return "setting";
  return /^[A-Z][A-Z\d_]+$/.test(name) ? "variable" : "assignment";
}

const WORD = /(?!\w+:\/\/)(?:(?:Bearer|Basic|Token) )?(?:[^\s"'<>&;,\\`]|\\+\/){1,16384}/y;
const REST_OF_LINE = /[^\r\n"\\]{1,16384}/y;
/** How far a value without quotes goes. A URL is skipped, since its own parameters are read later. */
const UNQUOTED: Record<Syntax, RegExp> = {
  query: /(?:[^\s"'<>)&#\\`]|\\+\/){1,16384}/y,
  setting: /(?:[^\s"<>;\\`]|\\+\/){1,16384}/y,
  variable: /(?!\w+:\/\/)(?:[^\s"'<>;\\`]|\\+\/){1,16384}/y,
  assignment: WORD,
  prose: WORD,
};
/** Such as `process.env.API_KEY`, `getToken(2)` or `$(cat key)`. */
const CODE = /^[$=]?[A-Za-z_.]*\d{0,3}[A-Za-z_]*[([{]|^(?:[a-z_]+\.)+[A-Za-z_]+\d{0,3}[!;]?$/;

/**
 * A value without quotes: a URL's parameter, a connection string's setting, a shell variable, or prose.
 * Matches: /login?password=hunter2
 * Not: /login?password=$PASSWORD
 * Matches: Server=db;Password=swordfish
 * Not: Server=db;Password=%s
 * Matches: DB_PASSWORD=swordfish
 * Not: DB_PASSWORD=process.env.SECRET
 * Matches: Password: hunter2
 * Not: Password: see below
 */
function readUnquoted(
  text: string,
  at: number,
  name: string,
  syntax: Syntax,
  readUpTo: { unquoted: number },
): Recognised[] {
  // A plain `key` counts only in a URL or as a variable.
  const isPlainKey = syntax !== "query" && syntax !== "variable" && !mayHoldCredentials(name);
  if (at < readUpTo.unquoted || isPlainKey) return [];
  const inProse = syntax === "prose" || syntax === "assignment";
  readUpTo.unquoted = skip(inProse && namesCookies(name) ? REST_OF_LINE : UNQUOTED[syntax], text, at);
  // In a binary format, such as an environment block, a control character ends a value.
  const end = at + (text.slice(at, readUpTo.unquoted).split(CONTROL, 1)[0] as string).length;
  // Without the punctuation of the sentence around it.
  const written = text.slice(at, end).replace(/(?<=\w)[.)\]}]{1,3}$/, "");
  if (namesCookies(name)) return shift(secretsInField(written, name), at);

  const value = syntax === "query" ? percentDecode(written) : written;
  if (isNoise(text, at, name, written)) return [];
  if (isExampleValue(value) || (isCredentialWord(value) && syntax !== "setting") || CODE.test(value)) return [];
  if (!isCredential(name, value, syntax === "query" ? "query" : "environment")) return [];
  // Only the field after it tells the first field of a form or a connection string from prose.
  const isFirstField = syntax === "assignment" && /^(&|;\s?)[\w ]+=/.test(text.slice(end, end + 40));
  if (inProse && !isFirstField && !looksSecretInProse(name, value)) return [];
  return [{ rule: "named-credential", start: at, end: at + written.length, guesses: [...secretParts(value), written] }];
}

const CONTROL = /[^\P{Cc}\s\x80-\x9f]/u;
/** How much of what stands before a value tells binary data from text. */
const NOISE_CONTEXT = 64;
/** Fewer characters of text in a row are common in random bytes. */
const MIN_IN_BINARY = 8;

/**
 * Binary data holds a short name such as `pwd=` by chance, and the bytes after it are no password. A password in a
 * legacy encoding is no UTF-8 either, but it has text before it.
 */
function isNoise(text: string, at: number, name: string, written: string): boolean {
  const isInBinary = CONTROL.test(text.slice(Math.max(0, at - NOISE_CONTEXT), at));
  if (!isInBinary) return false;
  const isUtf8 = !Buffer.from(written, "latin1").toString().includes("\uFFFD");
  return !isUtf8 || (name.length <= "pass".length && written.length < MIN_IN_BINARY);
}

function looksSecretInProse(name: string, value: string): boolean {
  return secretParts(value).some(looksRandom) || (surelyNamesCredential(name) && looksLikePassword(value));
}

/** The index after what the sticky `pattern` matches at `at`, or `at` itself. */
function skip(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}
