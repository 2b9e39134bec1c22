// Which names mark a credential. An eager rule would cut ordinary text, so under a doubtful name the value must also
// look like a secret.
import { isMasked, looksLikePassword, looksRandom } from "./looks.js";

export type NameLocation = "header" | "query" | "environment" | "field";

/** As in `API_KEY_PROD` or `token2`. */
const NAME_SUFFIXES = "prod production live staging stage dev test old new primary secondary".split(" ");

/** How strongly a name, in lower case and letters only, suggests a credential. The first match counts. */
const SUSPICIONS = Object.entries({
  none: /(page|next|continuation|cursor|sync|resume|idempotency|[be]os|pad|stop)token$|(idempotency|public|publishable|cache|partition|sort|websocket|gpg)key$|^latesecrets$/,
  sure: /(api|access|secret|private|subscription|license|signing|encryption|master|auth|functions)keys?$|pass(word|wd|phrase)(confirm(ation)?|repeat|retype|again|verify)?$|(pass(word|wd|phrase)?|pwd?)(hash|digest)$|hashed(pass|pwd?)$|(access|refresh|auth|session|bearer|security|api)token$|(client|app|webhook|api)secret$|secret(string|binary)$/,
  likely: /(token|secret)$/,
  password: /^(db|smtp|mail|user|auth)?(pass|pwd)$/,
  cookie: /cookies?$/,
  doubtful:
    /(auth|authori[sz]ation|credentials?|jwt|accountkey|secretkeybase|(auth|authori[sz]ation)code|codeverifier|^[cx]srf)$/,
  key: /key$|^(sig|(xamz|xgoog)?signature)$/,
  plural: /(tokens|secrets|passwords|^keys)$/,
}) as [Suspicion, RegExp][];

type Suspicion = "none" | "sure" | "likely" | "password" | "cookie" | "doubtful" | "key" | "plural";

const SUFFIX = new RegExp(`(?:[_.-](?:${NAME_SUFFIXES.join("|")}|b64|base64|v?\\d+)|\\d)$`, "i");
const SCHEME = /^(?:Bearer|Basic|Token|Api-?Key|Key) +(\S+)$/i;
const PATH = /^([/~.]|[A-Za-z]:\\)[\w.\\/ -]*[\\/.][a-z][\w.-]*$/;
/** Names such as `keyId` or `token_type`, whose value describes a credential and is not one. */
const DESCRIPTIVE =
  /(^|[_.-])(ids?|public_?key|uuid|sub|name|user(name)?|e?mail|host|port|url|uri|endpoint|arn|path|file|dir|region|type|kind|engine|version|hash|digest|sha\d*|fingerprint|prefix|header|scopes?|description|at|time|ttl)$/i;

/** A cache: every field of every value is looked up, and the same names recur. */
const suspicions = new Map<string, Suspicion>();

function suspicionOf(name: string): Suspicion {
  if (name.length > 80) return "none";
  let suspicion = suspicions.get(name);
  if (suspicion === undefined) {
    const bare = name
      .replace(SUFFIX, "")
      .toLowerCase()
      .replace(/[^a-z]/g, "");
    suspicion = SUSPICIONS.find(([, pattern]) => pattern.test(bare))?.[0] ?? "none";
    if (suspicions.size >= 4096) suspicions.clear();
    // A copy: a slice would keep alive the whole text that it came from.
    suspicions.set(structuredClone(name), suspicion);
  }
  return suspicion;
}

/** Whether a name suggests no credential at all. The fast path for nearly every field. */
export function isOrdinaryName(name: string | undefined): boolean {
  return name === undefined || suspicionOf(name) === "none";
}

/** False if no value under this name could be a credential. */
export function mayNameCredential(name: string): boolean {
  return !["none", "plural"].includes(suspicionOf(name));
}

/** Whether the name alone settles it, as `password` and `apiKey` do. */
export function surelyNamesCredential(name: string): boolean {
  return ["sure", "password"].includes(suspicionOf(name));
}

export function namesPassword(name: string): boolean {
  return surelyNamesCredential(name) && /pass|pwd/i.test(name);
}

export function namesCookies(name: string): boolean {
  return suspicionOf(name) === "cookie";
}

/** Whether a list or map of this name may hold credentials, as `apiKeys` and `secrets` do. */
export function mayHoldCredentials(name: string): boolean {
  return !["none", "key"].includes(suspicionOf(name));
}

export function isDescriptive(name: string): boolean {
  return DESCRIPTIVE.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, "_"));
}

export function isCredential(name: string, value: string, place: NameLocation): boolean {
  const suspicion = suspicionOf(name);
  if (suspicion === "none" || suspicion === "plural" || isMasked(value)) return false;
  if ((place === "environment" || suspicion === "password") && PATH.test(value)) return false;
  if (suspicion === "sure" || hasScheme(value, suspicion)) return true;
  if (suspicion === "password") return place !== "field" || looksLikePassword(value) || looksRandom(value);
  // A field called `key` is far more often a map's or a bucket's, and one called `signature` is content.
  if (suspicion === "key") return place !== "field" && looksRandom(value);
  if (place === "header") return true;
  // A header's scheme may take parameters, as AWS's does.
  if (suspicion !== "likely") return /^\S+ \w+=/.test(value) ? value.split(" ").some(looksRandom) : looksRandom(value);
  return /^[!-~]{12,}$/.test(value) && !(place === "field" && /token$/i.test(name) && mayBeModelToken(value));
}

/** Whether a string is a credential because it lies in the list or map `holder`, whatever its own name. */
export function isHeldCredential(holder: string, name: string | undefined, value: string): boolean {
  if (!mayHoldCredentials(holder) || isMasked(value)) return false;
  if (name !== undefined && suspicionOf(name) === "password") return true;
  // Plain `keys` are also a cache's, or the public ones of a JWK set, whose members have short names.
  if (/^keys$/i.test(holder) && (name ?? "").length <= 3) return false;
  // What a session knows of its user is often called `auth`.
  if (/auth$/i.test(holder) && !/^(key|value)$/i.test(name ?? "key")) return false;
  return (name === undefined || !isDescriptive(name)) && looksRandom(SCHEME.exec(value)?.[1] ?? value);
}

/** "Basic plan" under `key`, or "Key account" under `auth`, is no credential. */
function hasScheme(value: string, suspicion: Suspicion): boolean {
  const token = SCHEME.exec(value)?.[1];
  return token !== undefined && suspicion !== "key" && (/^Bearer/i.test(value) || !/^[A-Z]?[a-z]+$/.test(token));
}

/** A `token` field also holds a model's tokens, such as ".addEventListener" or a row of dashes. */
function mayBeModelToken(value: string): boolean {
  return value.length < 24 ? /^[^A-Za-z0-9]*[A-Za-z]*[^A-Za-z0-9]?[A-Za-z]*$/.test(value) : new Set(value).size < 4;
}

/** The parts of a credential that could turn up alone: the token of `Bearer`, the password inside `Basic`. */
export function secretParts(credential: string): string[] {
  const token = SCHEME.exec(credential)?.[1];
  if (token === undefined) return [credential];
  if (!/^Basic /i.test(credential)) return [token];
  const pair = Buffer.from(token, "base64").toString();
  const colon = pair.indexOf(":");
  // Some vendors send the key as the user, with no password.
  return colon < 0 ? [token] : [token, pair.slice(colon + 1) || pair.slice(0, colon)];
}

const SEPARATORS = [":", "=", ">", ","];
/** Every name that `isCredential` or `mayHoldCredentials` accepts ends in one of these, or in digits after one. */
const ENDINGS = `key keys token tokens secret secrets pass password passwords passwd passphrase pwd auth authorization
  authorisation credential credentials cookie cookies jwt sig signature secretstring secretbinary keybase
  confirm confirmation repeat retype again verify code verifier csrf xsrf hash digest`;
const LETTERS = 4;
const [SPACE, STAR, QUOTE, APOSTROPHE, BACKSLASH] = [0x20, 0x2a, 0x22, 0x27, 0x5c];

/** The last letters of a word as one number, whatever their case. */
function endingAt(text: string, end: number, letters: number): number {
  let ending = 0;
  for (let at = end - letters; at < end; at++) ending = (ending << 5) | (text.charCodeAt(at) & 31);
  return ending;
}

const KNOWN = new Set(
  [...ENDINGS.split(/\s+/), ...NAME_SUFFIXES].map((word) =>
    endingAt(word, word.length, Math.min(word.length, LETTERS)),
  ),
);

/**
 * The index after each separator that may follow a credential's name, in order. JSON has a separator every few bytes,
 * and a regular expression that looks back from each takes ten times as long on a stream of events.
 */
export function separatorsAfterNames(text: string): number[] {
  const marks: number[] = [];
  for (const separator of SEPARATORS) {
    for (let at = text.indexOf(separator); at >= 0; at = text.indexOf(separator, at + 1)) {
      // A comma counts only between two strings.
      if ((separator !== "," || text.charCodeAt(at - 1) === QUOTE) && followsEnding(text, at)) marks.push(at + 1);
    }
  }
  return marks.sort((a, b) => a - b);
}

function followsEnding(text: string, separator: number): boolean {
  let end = separator;
  while (text.charCodeAt(end - 1) === SPACE || text.charCodeAt(end - 1) === STAR) end--;
  if (text.charCodeAt(end - 1) === QUOTE || text.charCodeAt(end - 1) === APOSTROPHE) end--;
  while (text.charCodeAt(end - 1) === BACKSLASH) end--;
  const last = text.charCodeAt(end - 1);
  if (last >= 0x30 && last <= 0x39) return NUMBERED.test(text.slice(Math.max(0, end - 10), end));
  return KNOWN.has(endingAt(text, end, LETTERS)) || KNOWN.has(endingAt(text, end, LETTERS - 1));
}

const NUMBERED = /(?:key|ken|ret|ord|ass)(?:[_-]?v?\d{1,2}|_b(?:ase)?64)$/i;
