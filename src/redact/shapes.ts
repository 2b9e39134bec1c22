// Secrets that are recognised by their form, such as a vendor's prefix.
import type { Span } from "../format/index.js";
import { isCredentialWord, isExampleValue, isMasked, looksRandom } from "./looks.js";
import { secretParts } from "./names.js";
import { type Recognised, shift, spanOf } from "./spans.js";
import { percentDecode } from "./spellings.js";

interface Shape {
  /** A pattern for how the secret begins, up to a character that is rare in prose: one of `_.:IJB$-`. */
  mark: string;
  /** Reads the secret whose mark starts at `at`. Its time must be linear in the distance to the next mark. */
  read(text: string, at: number): Recognised | undefined;
}

/** A word boundary. An escape such as `\n` or `%20` counts as one. */
const START = String.raw`(?<=^|[^A-Za-z\d]|\\[nrt]|%[\dA-Fa-f]{2}|\\u[\dA-Fa-f]{4})`;
/** A short prefix also turns up by chance inside base64url, as in a model's encrypted reasoning. */
const OUTSIDE_BASE64 = String.raw`(?<![\w+/-]{16}[-_+])`;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** `plausible` is for prefixes that ordinary names share, such as the `sk-` of `sk-learn`. */
function token(rule: string, mark: string, rest: string, plausible?: (token: string) => boolean): Shape {
  const pattern = new RegExp(`${START}${OUTSIDE_BASE64}(?:${mark})${rest}`, "y");
  return {
    mark,
    read(text, at) {
      const match = matchAt(pattern, text, at);
      return match && !isExampleValue(match[0]) && (plausible?.(match[0]) ?? true)
        ? { rule, ...spanOf(match) }
        : undefined;
    },
  };
}

/** The secret is the last group of `pattern`. */
function within(
  rule: string,
  mark: string,
  pattern: RegExp,
  plausible: (secret: string) => boolean = () => true,
): Shape {
  return {
    mark,
    read(text, at) {
      const match = matchAt(pattern, text, at);
      const secret = match?.at(-1);
      if (!match || !secret || isExampleValue(secret) || !plausible(secret)) return undefined;
      const { end } = spanOf(match);
      return { rule, start: end - secret.length, end, guesses: secretParts(rule === "basic" ? match[0] : secret) };
    },
  };
}

/** False for a name such as `sk_customer_orders_2024`. */
function hasRandomPart(value: string): boolean {
  return value.split(/[-_]/).some(looksRandom) || (value.length >= 48 && looksRandom(value));
}

const ALNUM = "[A-Za-z\\d]";
const SHAPES: Shape[] = [
  token("github", "gh[pousr]_", `${ALNUM}\\w{35,254}`),
  token("github", "github_pat_", "\\w{60,244}"),
  token("gitlab", "gl(?:pat|dt|rt|ptt|oas|cbt)-", "[\\w-]{20,300}(?:\\.\\w{2}\\.\\w{9})?", looksRandom),
  token("slack", "xox[abceoprs]-|xapp-|xwfp-", "\\d[A-Za-z\\d-]{15,300}"),
  token("anthropic", "sk-ant-", "[a-z]{3,5}\\d\\d-[\\w-]{32,300}"),
  token("openai", "sk-(?:proj|svcacct|admin)-", "[\\w-]{40,300}"),
  token("stripe", "[sr]k_(?:live|test)_", `${ALNUM}{16,250}`),
  token("stripe", "whsec_", "[A-Za-z\\d+/]{24,250}={0,2}"),
  token("npm", "npm_", `${ALNUM}\\w{35}(?!\\w)`, hasRandomPart),
  token("pypi", "pypi-", "AgE[\\w-]{50,1000}"),
  token("linear", "lin_api_", "\\w{32,128}"),
  token("shopify", "shp(?:at|ca|pa|ss)_", `${ALNUM}{32,64}`),
  token("sendgrid", "SG\\.", "[\\w-]{16,128}\\.[\\w-]{16,128}"),
  token("1password", "ops_", "ey[\\w+/-]{100,4000}={0,2}"),
  token("vault", "hv[sbr]\\.", "[\\w-]{24,1000}", looksRandom),
  token("google-oauth", "ya29\\.", "[\\w.-]{20,2048}[\\w-]"),
  token("api-key", "(?:sk|rk|gsk|pcsk|hf|xai|pplx|tvly|lsv2|nvapi|r8|GOCSPX)[-_]", "[\\w-]{16,400}", hasRandomPart),
  token("api-key", "AI", "za[\\w-]{35}(?![\\w-])"),
  token("aws", "A[KS]I", "A[A-Z\\d]{16}(?![A-Za-z\\d])", (id) => !id.endsWith("EXAMPLE")),
  token("jwt", "eyJ", "[\\w-]{8,2000}\\.eyJ[\\w-]{8,16000}\\.[\\w-]{16,2000}"),
  token("password-hash", "\\$2[abxy]?\\$\\d\\d\\$", "[./A-Za-z\\d]{53}"),
  token(
    "password-hash",
    "\\$argon2(?:id|i|d)\\$(?:v=\\d\\d\\$)?[mtp=\\d,]{11,40}\\$",
    "[\\w+/]{11,128}\\$[\\w+/]{16,256}",
  ),
  within("telegram", "\\d{6}:", /\d{6}:(?=AA|(?<=bot\d{6,16}:))([\w-]{32,64})(?![\w-])/y),
  within("slack", "hooks\\.", /hooks\.slack\.com(?:\\*\/\w{1,40}){3,4}\\*\/(\w{16,64})/y),
  within("discord", "discord(?:app)?\\.", /\w+\.com\\*\/api\\*\/webhooks\\*\/\d{1,30}\\*\/([\w-]{32,200})/y),
  within(
    "bearer",
    "B(?=earer)",
    /Bearer(?: |%20)([\w.~+/-]{11,16000}[\w~+/-]={0,2})/y,
    (value) => /\d/.test(value) || looksRandom(value),
  ),
  within("basic", "B(?=asic )", /Basic ([A-Za-z\d+/]{8,2000}={0,2})/y, (value) =>
    /^[ -9;-~]+:[ -~]*$/.test(Buffer.from(value, "base64").toString()),
  ),
  { mark: ":(?=\\\\*/\\\\*/)", read: readUrlUser },
  { mark: "-----B", read: readPrivateKey },
];

const MARKS = [...new Set(SHAPES.map(({ mark }) => mark))].join("|");
/**
 * Stops only at a rare character with a long word after it, or the rest of a mark, and looks back from there. Trying
 * each shape at each character is six times slower.
 */
const MARK_END = new RegExp(String.raw`[_.:IJB$-](?=[\w./\\+-]{12}|\\{0,15}\/|earer|asic |EGIN)(?<=${MARKS})`, "g");
const READERS = SHAPES.map(({ mark, read }) => ({
  mark: new RegExp(`(?<=(${mark}))`, "y"),
  /** Includes each character in which the mark can end. */
  characters: mark.replaceAll("(?:", ""),
  read,
}));

export function shapedSecrets(text: string): Recognised[] {
  const found: Recognised[] = [];
  MARK_END.lastIndex = 0;
  while (MARK_END.test(text)) {
    const secret = readShape(text, MARK_END.lastIndex);
    if (secret === undefined) continue;
    found.push(secret);
    MARK_END.lastIndex = Math.max(MARK_END.lastIndex, secret.end);
  }
  return found;
}

/** The secret, if any, whose mark ends at `markEnd`. */
function readShape(text: string, markEnd: number): Recognised | undefined {
  const last = text.charAt(markEnd - 1);
  for (const { mark, characters, read } of READERS) {
    if (!characters.includes(last)) continue;
    const found = matchAt(mark, text, markEnd)?.[1];
    const secret = found === undefined ? undefined : read(text, markEnd - found.length);
    if (secret) return secret;
  }
  return undefined;
}

const URL_USER = /:\\*\/\\*\/([^\s:/?#@"\\]{0,256})(?::(?!\d{1,5}[?#,;])([^\s/"]{1,1024}))?@(?=[\w[%/])/y;

/** The password of `postgres://user:password@host`, or a token in the user's place. */
function readUrlUser(text: string, at: number): Recognised | undefined {
  const match = matchAt(URL_USER, text, at);
  if (!match) return undefined;
  const { 1: user = "", 2: password = "" } = match;
  const end = spanOf(match).end - 1;
  const userIsToken = (password === "" || password === "x-oauth-basic") && looksRandom(user);
  const secret = userIsToken ? user : password;
  // As in `postgres://user:password@host`, where both are examples.
  const isExample =
    isExampleValue(secret) || (isCredentialWord(secret) && /^(my_?|db_?)?user(_?name)?$|^$|^[<[{$]/i.test(user));
  if (isMasked(secret) || isExample) return undefined;
  const start = end - secret.length - (userIsToken && password ? password.length + 1 : 0);
  return { rule: "url-password", start, end, guesses: [secret, percentDecode(secret)] };
}

const PRIVATE_KEY =
  /(-----BEGIN[ +A-Z\d]{0,24}PRIVATE[ +]KEY(?:[ +]BLOCK)?-----)((?:[^-]|-(?!-)){0,16384})(-----END)?/y;
const KEY_LINE = /\\+[nrt]|((?:[A-Za-z\d+/=]|\\+\/|\\+u00[23][bd])+)/g;
const MIN_KEY_LINE = 20;

/** A PEM key. Its lines are cut one by one, so that the JSON or source code around them stays valid. */
function readPrivateKey(text: string, at: number): Recognised | undefined {
  const { 1: begin = "", 2: body = "", 3: closed } = matchAt(PRIVATE_KEY, text, at) ?? [];
  const lines: Span[] = [];
  for (const match of body.matchAll(KEY_LINE)) {
    const line = match[1];
    if (line === undefined) continue;
    // With no end line, the key has been shortened or broken off, and prose may follow.
    const isLast = lines.length > 0 && (closed || spanOf(match).end === body.length);
    if (line.length >= MIN_KEY_LINE || isLast) lines.push(spanOf(match));
    else if (!closed && (lines.length > 0 || match.index > 200)) break;
  }
  const cuts = shift(lines, at + begin.length);
  const guesses = cuts.flatMap(({ start, end }) => keyPieces(text.slice(start, end)));
  return cuts[0] && { rule: "privatekey", start: at, end: Math.min(cuts[0].end, cuts[0].start + 80), cuts, guesses };
}

const KEY_PIECE = 16;

/** A splitter may cut a key anywhere, and its later chunks have no BEGIN line. So it is remembered in small pieces. */
function keyPieces(line: string): string[] {
  const pieces = Array.from({ length: Math.ceil(line.length / KEY_PIECE) }, (_, i) =>
    line.slice(Math.max(0, Math.min(i * KEY_PIECE, line.length - KEY_PIECE))).slice(0, KEY_PIECE),
  );
  // Padding, such as a row of A, is in other base64 too.
  return pieces.filter((piece) => new Set(piece).size >= 7);
}
