// Judges a value by the name of the field that holds it, wherever the two were read from.
import { namesConfirmation } from "./confirmations.js";
import { isMasked, looksRandom } from "./looks.js";
import {
  isCredential,
  isHeldCredential,
  isOrdinaryName,
  mayHoldCredentials,
  mayNameCredential,
  namesCookies,
  namesPassword,
  secretParts,
} from "./names.js";
import type { Recognised } from "./spans.js";
import { percentDecode } from "./spellings.js";
import { managedSecret } from "./vaults.js";

/** The secrets of a field's value. `holder` is the name of the list or map that it lies in. */
export function secretsInField(value: string, name: string | undefined, holder?: string): Recognised[] {
  if (isOrdinaryName(name) && isOrdinaryName(holder)) return [];
  if (name === "SecretString" && !isMasked(value)) return [managedSecret(value, { start: 0, end: value.length })];
  const cookies = namesCookies(name ?? "") || (name === undefined && namesCookies(holder ?? ""));
  if (cookies && /=[^=]/.test(value)) return cookieSecrets(value);
  const isSecret =
    (name !== undefined && isCredential(name, value, "field")) ||
    (holder !== undefined && isHeldCredential(holder, name, value));
  return isSecret ? [{ rule: "named-credential", start: 0, end: value.length, guesses: secretParts(value) }] : [];
}

const COOKIE = /(?:^|[;,]) {0,4}([^\s;,="\\]{1,256})=(?:\\*")?([^\s;,"\\]+)/g;
const ATTRIBUTE = /^(domain|path|expires|max-age|samesite)$/i;

/** The secrets in a `cookie` or `set-cookie` value. Plain words, such as a theme or a time zone, are kept. */
export function cookieSecrets(list: string): Recognised[] {
  return [...list.matchAll(COOKIE)].flatMap(({ 0: whole, 1: name = "", 2: value = "", index }) => {
    const opaque = looksRandom(value) || (value.length >= 16 && /\d/.test(value) && /[a-z]/i.test(value));
    if (ATTRIBUTE.test(name) || isMasked(value) || !(opaque || mayNameCredential(name) || /sess|sid$/i.test(name)))
      return [];
    const end = index + whole.length;
    return { rule: "cookie", start: end - value.length, end, guesses: [value, percentDecode(value)] };
  });
}

/** The pieces of each session cookie. A store is asked for the id alone, without the prefix and the signature. */
export function sessionParts(list: string): string[] {
  return [...list.matchAll(COOKIE)].flatMap(({ 1: name = "", 2: value = "" }) => {
    // The first piece of a JWT is the same for everybody.
    if (!(mayNameCredential(name) || /sess|sid$/i.test(name)) || value.startsWith("eyJ")) return [];
    return percentDecode(value).split(/[.:|]/);
  });
}

/** The items of a list take the list's name, as in `{ authorization: ["…"] }`, unless that is a plural such as `apiKeys`. */
export function itemName(list: string | undefined): string | undefined {
  return list !== undefined && !list.endsWith("s") && mayNameCredential(list) ? list : undefined;
}

/** The name and holder of a string in a list. In `[name, value, name, value]`, the holder is the item before. */
export function namesOfItem(list: string | undefined, previous: unknown): [string | undefined, string | undefined] {
  const follows = typeof previous === "string" && /^[\w-]{3,40}$/.test(previous) && mayHoldCredentials(previous);
  return [itemName(list), follows ? previous : list];
}

/** The `value` of `{ name: "x-api-key", value: "…" }` is judged by that name, and not as `value`. */
export function nameOfField(key: string, fields: readonly [string, unknown][]): string {
  if (key === "code" && fields.some(([, other]) => other === "authorization_code")) return "authorization_code";
  if (namesConfirmation(key)) {
    const value = fields.find(([other]) => other === key)?.[1];
    return fields.find(([other, held]) => held === value && namesPassword(other))?.[0] ?? key;
  }
  if (key !== "value" && key !== "Value") return key;
  const label = fields.find(([other]) => /^(name|key)$/i.test(other))?.[1];
  return typeof label === "string" && mayNameCredential(label) ? label : key;
}
