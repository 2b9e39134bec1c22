// Cutting heads, trailers and URLs. All are text with one character for each byte.
import type { Cut, Span } from "../format/index.js";
import { type Keep, keepsHeader, keepsQuery } from "./allow-lists.js";
import { URL_FIELDS } from "./learn.js";
import { isCredential } from "./names.js";
import { recognise } from "./recognise.js";
import type { Secrets } from "./secrets.js";
import { latin1, mask, mergeSpans, shift } from "./spans.js";
import { parameters, userPart } from "./url.js";

/** What decides the cuts. */
export interface CutTerms {
  readonly keep: Keep;
  readonly secrets: Secrets;
}

type Reasoned = Span & { reason: string };

export interface CutText {
  text: string;
  cuts: Cut[];
}

const REQUEST_LINE = /^([\w-]+ )(\S+)/;
const FIELD = /^(:?[\w!#$%&'*+.^`|~-]+):[ \t]*/;

/** One or more heads, each closed by a blank line. */
export function cutHead(head: string, hasStartLines: boolean, { keep, secrets }: CutTerms): CutText {
  return overwrite(head, spansInHead(head, hasStartLines, keep), secrets);
}

/** Chunk lines, with any trailers from `trailersAt` on. */
export function cutFraming(framing: string, trailersAt: number, { keep, secrets }: CutTerms): CutText {
  const spans = shift(spansInHead(framing.slice(trailersAt), false, keep), trailersAt);
  // Sizes alone hold no secret, though a short one or a pattern may match them.
  return /^[\da-f\r\n]*$/i.test(framing) ? { text: framing, cuts: [] } : overwrite(framing, spans, secrets);
}

export function cutUrl(url: string, { keep, secrets }: CutTerms): string {
  return overwrite(url, spansInUrl(url, keep), secrets).text;
}

function spansInHead(head: string, hasStartLines: boolean, keep: Keep): Reasoned[] {
  const spans: Reasoned[] = [];
  let atStart = hasStartLines;
  let offset = 0;
  for (const ended of head.split("\n")) {
    const line = ended.endsWith("\r") ? ended.slice(0, -1) : ended;
    if (line !== "") spans.push(...shift(atStart ? spansInStartLine(line, keep) : spansInField(line, keep), offset));
    atStart = hasStartLines && line === "";
    offset += ended.length + 1;
  }
  return spans;
}

function spansInStartLine(line: string, keep: Keep): Reasoned[] {
  if (line.startsWith("HTTP/")) return [];
  const [, method, target] = REQUEST_LINE.exec(line) ?? [];
  return method && target ? shift(spansInUrl(target, keep), method.length) : [];
}

function spansInField(line: string, keep: Keep): Reasoned[] {
  const match = FIELD.exec(line);
  // A folded or malformed line has no name to judge it by.
  if (!match) return [{ start: 0, end: line.length, reason: "header" }];
  const name = (match[1] as string).toLowerCase();
  const start = match[0].length;
  const value = line.slice(start);
  if (value === "") return [];
  const kept = keepsHeader(name, keep) && !(keep.headers.has(name) && isCredential(name, value, "header"));
  if (!kept) return [{ start, end: line.length, reason: `header:${name}` }];
  return URL_FIELDS.has(name) ? shift(spansInUrl(value, keep), start) : [];
}

function spansInUrl(url: string, keep: Keep): Reasoned[] {
  const user = userPart(url);
  const spans = user ? [{ ...user, reason: "url:user" }] : [];
  for (const { name, value, start, end } of parameters(url)) {
    if (keepsQuery((name || value).toLowerCase(), keep) && !isCredential(name, value, "query")) continue;
    spans.push({ start, end, reason: /^[\w.[\]-]{1,64}$/.test(name) ? `query:${name}` : "query" });
  }
  return spans;
}

/** Overwrites the spans, and every secret besides. */
function overwrite(text: string, spans: Reasoned[], secrets: Secrets): CutText {
  const bytes = Buffer.from(text, "latin1");
  // What is cut anyway is not read for guesses: `learnFromFields` has judged it, by more than its form.
  const known = mergeSpans([
    ...secrets.findKnown(bytes),
    ...secrets.learn(recognise(latin1(mask(bytes, spans)))),
  ]).filter((secret) => !spans.some(({ start, end }) => start <= secret.start && secret.end <= end));
  if (spans.length + known.length === 0) return { text, cuts: [] };
  // A reason repeats a name, and the secret may be that name.
  const named = known.length === 0 ? spans : spans.map((span) => withoutSecretName(span, known));
  const all = [...named, ...known.map((span) => ({ ...span, reason: "secret" }))].sort((a, b) => a.start - b.start);
  const cuts: Cut[] = [];
  let covered = 0;
  for (const { start, end, reason } of all) {
    if (end > covered) cuts.push({ start: String(Math.max(start, covered)), end: String(end), reason });
    bytes.fill("*", start, end);
    covered = Math.max(covered, end);
  }
  return { text: bytes.toString("latin1"), cuts };
}

function withoutSecretName(span: Reasoned, known: Span[]): Reasoned {
  const touched = known.some(({ start, end }) => start < span.start && end > span.start - span.reason.length);
  return touched ? { ...span, reason: span.reason.replace(/:.*/, "") } : span;
}
