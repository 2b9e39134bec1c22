// An OAuth authorization code is called `code`, as are vouchers and error codes. Only what stands beside it tells.
import { looksRandom } from "./looks.js";
import type { Recognised } from "./spans.js";
import { percentDecode } from "./spellings.js";

/** How far from the code a sign is looked for. */
const REACH = 1024;
const SIGN =
  /(?:^|[?&#;]|\\u0026)(?:(?:session_)?state=[^&]{3}|iss=|redirect_uri=|code_verifier=|grant_type=authorization_code)|(?:callback|\/oauth2?|\/oidc|\/signin-)[\w/.\\-]{0,40}[?#]/i;
const JSON_SIGN = /grant_type\\*": ?\\*"authorization_code/;
const VALUE = /(?: ?\\{0,15}")?((?:[\w.~%+/=!*-]|\\+\/){12,4096})/y;

/**
 * The value at `at`, after the name `code`, in a redirect's URL or a request for a token.
 * Matches: /auth/callback?code=q7Rk2Vx9Lm4Tz8Wb
 * Not: /basket?code=q7Rk2Vx9Lm4Tz8Wb
 */
export function readOAuthCode(text: string, at: number): Recognised[] {
  VALUE.lastIndex = at;
  const written = VALUE.exec(text)?.[1];
  if (written === undefined || !looksRandom(written)) return [];
  const end = VALUE.lastIndex;
  const start = end - written.length;
  const [before, after] = [text.slice(Math.max(0, start - REACH), start), text.slice(end, end + REACH)];
  const isCode =
    text[at - 1] === "="
      ? SIGN.test(`${before.split(/[\s"]/).at(-1)}${after.split(/[\s"]/, 1)[0]}`)
      : JSON_SIGN.test(before + after);
  return isCode ? [{ rule: "oauth-code", start, end, guesses: [written, percentDecode(written)] }] : [];
}
