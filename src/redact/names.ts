// Guessing from a value's name. Too eager a rule cuts ordinary text, so under a doubtful name the value must look the part.
import { isCut, looksLikePassword, looksRandom } from "./looks.js";

export type NameLocation = "header" | "query" | "environment" | "field";

/** As in `API_KEY_PROD` or `token2`. */
export const NAME_SUFFIXES = "prod production live staging stage dev test old new primary secondary".split(" ");

/** From the surest down. The first that fits holds. */
const SUSPICIONS = Object.entries({
  none: /(page|next|continuation|cursor|sync|resume|idempotency|[be]os|pad|stop)token$|(idempotency|public|publishable|cache|partition|sort|websocket|gpg)key$|^latesecrets$/,
  sure: /(api|access|secret|private|subscription|license|signing|encryption|master|auth|functions)keys?$|pass(word|wd|phrase)$|(access|refresh|auth|session|bearer|security|api)token$|(client|app|webhook|api)secret$|secret(string|binary)$/,
  likely: /(token|secret)$/,
  password: /^(db|smtp|mail|user|auth)?(pass|pwd)$/,
  cookie: /cookies?$/,
  doubtful: /(auth|authori[sz]ation|credentials?|jwt|accountkey|secretkeybase)$/,
  key: /key$|^(sig|(xamz|xgoog)?signature)$/,
  plural: /(tokens|secrets|passwords|^keys)$/,
}) as [Suspicion, RegExp][];

type Suspicion = "none" | "sure" | "likely" | "password" | "cookie" | "doubtful" | "key" | "plural";

const SUFFIX = new RegExp(`(?:[_.-](?:${NAME_SUFFIXES.join("|")}|b64|base64|v?\\d+)|\\d)$`, "i");
const SCHEME = /^(?:Bearer|Basic|Token|Api-?Key|Key) +(\S+)$/i;
const PATH = /^([/~.]|[A-Za-z]:\\)[\w.\\/ -]*[\\/.][a-z][\w.-]*$/;
/** Says something about a credential, and is not one. */
const DESCRIPTIVE =
  /(^|[_.-])(ids?|public_?key|uuid|sub|name|user(name)?|e?mail|host|port|url|uri|endpoint|arn|path|file|dir|region|type|kind|engine|version|hash|digest|sha\d*|fingerprint|prefix|header|scopes?|description|at|time|ttl)$/i;

/** Every field of every value is looked up, and the same names come again and again. */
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

/** True for nearly every name, which then needs no further thought. */
export function saysNothing(name: string | undefined): boolean {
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
  if (suspicion === "none" || suspicion === "plural" || isCut(value)) return false;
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

/** Whether a string is a credential for lying in the list or map `holder`, where its own name says nothing. */
export function isHeldCredential(holder: string, name: string | undefined, value: string): boolean {
  if (!mayHoldCredentials(holder) || isCut(value)) return false;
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
