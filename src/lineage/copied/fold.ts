// Texts are compared in a folded form, without letter case, Unicode form, invisible characters, JSON escapes or runs
// of white space. One unit of the folded string is one character.
import { memoized } from "../../util/index.js";

export interface Folded {
  text: string;
  /** The index in the original of an index in `text`. */
  originalIndex(index: number): number;
}

/** Indices at which a rewritten text and the text before it are in step again. */
interface Shifts {
  after: number[];
  before: number[];
}

type Replacement = [start: number, end: number, text: string];

/** A run of one character is cut to this length, which still has every passage that the whole run has. */
const LONGEST_RUN = 64;
/** JSON within JSON doubles each backslash. */
const ESCAPE = /\\+(?:u([\da-fA-F]{4})|([bfnrt]))?/g;
const INVISIBLE = /(?:\p{Default_Ignorable_Code_Point}|[^\P{Cc}\s\u0085]){1,64}/gu;
/** A character with the marks, or the Hangul vowel and final, that compose with it. Plain ASCII is left out. */
const CLUSTER = /.[\p{M}\u1160-\u11ff\uff9e\uff9f]{1,30}|\P{ASCII}/gu;
/** Asterisks stand where a secret was cut, and two cuts of one length need not hide the same text. */
const SPACES_OR_CUT = /^\s+|\s{2,}|[^\S ]|\*{4,}/g;
const UNUSUAL = /[^ -~\t\n\r]/;

export function folder(): (original: string) => Folded {
  const foldCluster = memoized(foldedCluster);
  return (original) => {
    const steps: Shifts[] = [];
    let text = original;
    function apply(replacements: Iterable<Replacement>): void {
      const shifts: Shifts = { after: [], before: [] };
      let [result, copied] = ["", 0];
      for (const [start, end, replacement] of replacements) {
        result += text.slice(copied, start) + replacement;
        copied = end;
        if (replacement.length === end - start) continue;
        shifts.after.push(result.length);
        shifts.before.push(end);
      }
      text = result + text.slice(copied);
      if (shifts.after.length > 0) steps.unshift(shifts);
    }
    apply(longRuns(text));
    if (text.includes("\\")) apply(replacing(text, ESCAPE, unescaped));
    if (UNUSUAL.test(text)) {
      apply(replacing(text, INVISIBLE, () => ""));
      apply(replacing(text, CLUSTER, ([cluster]) => foldCluster(cluster)));
    }
    apply(replacing(text, SPACES_OR_CUT, ({ 0: found, index }) => (found[0] === "*" ? "*" : index === 0 ? "" : " ")));
    return { text: text.toLowerCase().trimEnd(), originalIndex: (index) => steps.reduce(indexBefore, index) };
  };
}

function* replacing(text: string, pattern: RegExp, replace: (match: RegExpExecArray) => string): Iterable<Replacement> {
  for (const match of text.matchAll(pattern)) {
    const replacement = replace(match);
    if (replacement !== match[0]) yield [match.index, match.index + match[0].length, replacement];
  }
}

function* longRuns(text: string): Iterable<Replacement> {
  for (let start = 0; start + LONGEST_RUN < text.length; start += LONGEST_RUN) {
    if (text[start] !== text[start + LONGEST_RUN]) continue;
    const block = text.charAt(start).repeat(LONGEST_RUN);
    let end = start;
    while (text.slice(end, end + LONGEST_RUN) === block) {
      end += LONGEST_RUN;
      // The run so far is the pattern for what follows, so a long one takes few comparisons.
      while (text.slice(end, 2 * end - start) === text.slice(start, end)) end += end - start;
      for (let step = (end - start) / 2; step % LONGEST_RUN === 0; step /= 2) {
        if (text.slice(end, end + step) === text.slice(start, start + step)) end += step;
      }
    }
    if (end <= start + LONGEST_RUN) continue;
    yield [start, end, block];
    start = end - LONGEST_RUN;
  }
}

function unescaped([, code, letter]: RegExpExecArray): string {
  if (code) return code.toLowerCase() === "005c" ? "" : String.fromCharCode(Number.parseInt(code, 16));
  return letter && letter !== "b" ? " " : "";
}

function foldedCluster(cluster: string): string {
  // Going through upper case joins the letters that have two lower cases, such as ß and ss, or ς and σ.
  const caseless = cluster.normalize("NFKC").toLowerCase().toUpperCase().toLowerCase().normalize("NFKC");
  return caseless
    .replace("\u0085", " ")
    .replace("i\u0307", "i")
    .replace(/[\u{10000}-\u{10ffff}]/gu, (wide) => String.fromCharCode(0xd800 + (Number(wide.codePointAt(0)) % 1021)));
}

function indexBefore(index: number, { after, before }: Shifts): number {
  // Binary search for the first shift past the index.
  let [low, high] = [0, after.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((after[middle] as number) <= index) low = middle + 1;
    else high = middle;
  }
  return Math.min((before[low - 1] ?? 0) + index - (after[low - 1] ?? 0), before[low] ?? Infinity);
}
