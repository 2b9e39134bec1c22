import { isCut, looksRandom } from "./looks.js";
import { mayNameCredential } from "./names.js";
import type { Recognised } from "./recognised.js";
import { percentDecode } from "./spellings.js";

const COOKIE = /(?:^|[;,]) {0,4}([^\s;,="\\]{1,256})=(?:\\*")?([^\s;,"\\]+)/g;
const ATTRIBUTE = /^(domain|path|expires|max-age|samesite)$/i;

/** In the value of `cookie` or `set-cookie`. Cookies also hold words, such as a theme or a time zone, which stay. */
export function cookieSecrets(list: string): Recognised[] {
  return [...list.matchAll(COOKIE)].flatMap(({ 0: whole, 1: name = "", 2: value = "", index }) => {
    const opaque = looksRandom(value) || (value.length >= 16 && /\d/.test(value) && /[a-z]/i.test(value));
    if (ATTRIBUTE.test(name) || isCut(value) || !(opaque || mayNameCredential(name) || /sess|sid$/i.test(name)))
      return [];
    const end = index + whole.length;
    return { rule: "cookie", start: end - value.length, end, guesses: [value, percentDecode(value)] };
  });
}
